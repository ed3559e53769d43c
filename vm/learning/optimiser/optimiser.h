// CMA-ES, from pagmo.
#pragma once

#include <vector>

namespace cnum::learning {

using Point = std::vector<double>;

class Optimiser {
 public:
  virtual ~Optimiser() = default;

  // The next generation.
  virtual std::vector<Point> ask() = 0;
  // The loss of each of its points.
  virtual void broadcast(const std::vector<double>& losses) = 0;
};

}  // namespace cnum::learning

// The first generation has `size` points, at least 5, around `start` with deviation `spread`. The caller deletes it.
extern "C" __attribute__((visibility("default"))) cnum::learning::Optimiser* cnum_optimiser(
    const cnum::learning::Point& start, double spread, unsigned size, unsigned seed);
