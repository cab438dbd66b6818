#pragma once

#include <boost/program_options.hpp>
#include <cstdlib>
#include <iostream>
#include <string>

namespace tools {

namespace options = boost::program_options;

// An option of an integer or real type that rejects zero and below. Its default is the variable's present value.
template <class Number>
auto* positive(Number& variable, const char* name) {
  return options::value(&variable)->default_value(variable)->notifier([name](Number value) {
    if (!(value > 0)) throw options::error{std::string{"--"} + name + " must be positive"};
  });
}

// Exits after --help, or with a message if the command line is wrong.
inline void parse_command_line(int argc, char** argv, options::options_description& described,
                               const options::positional_options_description& positional = {}) {
  described.add_options()("help,h", "show this text");
  try {
    options::variables_map given;
    options::store(options::command_line_parser{argc, argv}.options(described).positional(positional).run(), given);
    if (given.contains("help")) {
      std::cout << described;
      std::exit(EXIT_SUCCESS);
    }
    options::notify(given);
  } catch (const options::error& error) {
    std::cerr << error.what() << "\n\n" << described;
    std::exit(2);
  }
}

}  // namespace tools
