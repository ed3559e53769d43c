#include "vm/compiler/migration.h"

#include <string_view>

namespace cnum::compiler {

// Format 1 is told by its first line, and wrote zeroflux for a repeated edge. Only its second line is the saved gene.
std::string migrated(std::string text) {
  constexpr std::string_view kOld = " boundary=zeroflux dt=";
  constexpr std::string_view kNew = " boundary=nearest  dt=";
  if (!text.starts_with("-- Learned, with a mean squared error of ")) return text;
  const std::size_t at = text.find(kOld);
  if (at < text.find('\n', text.find('\n') + 1)) text.replace(at, kOld.size(), kNew);
  return text;
}

}  // namespace cnum::compiler
