// A sends 1 to B, a word to C, and 2 to B. On hearing the word, C sends 3 to B. In which orders can B get them?

#include <errand/testing.hpp>
#include <iostream>
#include <set>
#include <string>

using namespace errand;

struct Word {};

std::string order_of_arrival() {
  const Probe b;
  const Pid c = spawn([to = b.pid()] {
    receive<Word>();
    send(to, '3');
  });
  send(b.pid(), '1');
  send(c, Word{});
  send(b.pid(), '2');
  return {b.expect<char>(), b.expect<char>(), b.expect<char>()};
}

int main() {
  std::set<std::string> orders;
  for (std::uint64_t seed = 1; seed <= 1000; ++seed) orders.insert(simulate(seed, order_of_arrival));
  // 1 always comes before 2, since they have one sender. 3 may come even before 1, which was sent ahead of its cause.
  for (const std::string& order : orders) std::cout << order << '\n';
}
