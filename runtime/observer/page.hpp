#pragma once

// The files in page/, which the build embeds.

#include <string_view>

namespace errand::detail {

extern const std::string_view page_html;
extern const std::string_view page_css;
extern const std::string_view page_js;

}  // namespace errand::detail
