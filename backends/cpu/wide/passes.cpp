#include "backends/cpu/wide/passes.h"

#include <cmath>
#include <numbers>

namespace cnum::cpu::wide {
namespace {

Index first_radix(Index length) {
  if (length == 16) return 4;
  for (const Index radix : {5, 3, 8, 4}) {
    if (length % radix == 0) return radix;
  }
  return 2;
}

}  // namespace

template <class Cell>
Passes<Cell>::Passes(Index points) : length(points), places(points) {
  for (Index block = length; block > 1; block = passes.back().stride) {
    Pass pass{first_radix(block), block / first_radix(block)};
    for (Index butterfly = 0; butterfly < pass.stride; ++butterfly) {
      for (Index point = 1; point < pass.radix; ++point) {
        const double angle =
            -2 * std::numbers::pi * static_cast<double>(butterfly * point) / static_cast<double>(block);
        pass.twiddles.push_back(static_cast<Cell>(std::cos(angle)));
        pass.twiddles.push_back(static_cast<Cell>(std::sin(angle)));
      }
    }
    for (Index frequency = 0; frequency < length; ++frequency) {
      places[frequency] += frequency / (length / block) % pass.radix * pass.stride;
    }
    passes.push_back(std::move(pass));
  }
}

template struct Passes<float>;
template struct Passes<double>;

}  // namespace cnum::cpu::wide
