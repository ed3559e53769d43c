#include "vm/instructions/layout.h"

#include <algorithm>

namespace cnum {

const Parameter& word_bits_option() {
  static const Parameter option{.name = "wordbits",
                                .type = Type::whole,
                                .help = "The bits of a cell, for the cost under -b sim.",
                                .range = {1, 64}};
  return option;
}

Layout layout_of(const Call& call) {
  constexpr std::array<std::string_view, 5> kMaps{"cheapest", "rows", "cols", "patch",
                                                  "scanline"};  // As in Layout::Map.
  Layout layout;
  if (call.find("wordbits") != nullptr) layout.word_bits = static_cast<int>(call.whole("wordbits"));
  if (call.find("patch") != nullptr) layout.patch_width = call.whole("patch");
  if (call.find("map") != nullptr)
    layout.map = static_cast<Layout::Map>(std::ranges::find(kMaps, call.word("map")) - kMaps.begin());
  return layout;
}

}  // namespace cnum
