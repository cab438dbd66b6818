#pragma once

#include <boost/json/value.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <string>

namespace errand::detail {

// JSON must be UTF-8, and a label or a reason may hold any bytes. Those that do not fit are left out.
inline boost::json::value json_text(const std::string& text) {
  return boost::json::string{boost::locale::conv::utf_to_utf<char>(text)};
}

}  // namespace errand::detail
