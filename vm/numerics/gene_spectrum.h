// The steps that a gene's template allows. While no cell is saturated, each wave across the image is an eigenvector,
// and its eigenvalue is the Fourier transform of A, less 1.
#pragma once

#include <optional>

#include "backends/ir/networks.h"

namespace cnum::numerics {

inline constexpr double kUsualStep = 0.1;

// Euler's method at dt=1 is the discrete-time CNN, which approximates nothing.
inline bool is_discrete_time(const Gene& gene, double dt) { return dt == 1 && gene.stepping.method == Method::euler; }

class GeneSpectrum {
 public:
  // Only the output function matters here, so one object serves for any weights.
  explicit GeneSpectrum(const std::optional<minivm::Program>& output);

  // For a call that gives no dt: 0.1, or less where that would be unstable.
  double default_step(const Gene& gene) const;
  // Nothing, unless the gene's own step makes errors grow.
  std::optional<double> stable_step_if_unstable(const Gene& gene) const;

 private:
  // Nothing if `step` is at most `limit` over the size of each damped eigenvalue, and makes no stable filter unstable.
  std::optional<double> shorter_step(const Gene& gene, double step, double limit) const;

  // Of the output function: 1, and the extremes from -1 to 1 if they are beyond 0 to 1.
  std::vector<double> slopes_{1};
};

}  // namespace cnum::numerics
