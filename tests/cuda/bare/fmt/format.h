// As much of fmt as the differential test needs, for machines that lack it. What stands between braces is ignored.
#pragma once

#include <limits>
#include <sstream>
#include <string>
#include <string_view>

namespace fmt {

template <class... Values>
std::string format(std::string_view pattern, const Values&... values) {
  std::ostringstream text;
  text.precision(std::numeric_limits<double>::max_digits10);
  const auto put = [&](const auto& value) {
    text << pattern.substr(0, pattern.find('{')) << value;
    pattern.remove_prefix(pattern.find('}') + 1);
  };
  (put(values), ...);
  text << pattern;
  return text.str();
}

}  // namespace fmt
