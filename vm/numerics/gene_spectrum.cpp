#include "vm/numerics/gene_spectrum.h"

#include <algorithm>

#include "backends/ir/passes/tangent.h"
#include "vm/numerics/integrator.h"
#include "vm/numerics/waves.h"

namespace cnum::numerics {

GeneSpectrum::GeneSpectrum(const std::optional<minivm::Program>& output) {
  constexpr std::size_t kMostNodes = 1000;
  if (!output || output->nodes.size() > kMostNodes) return;
  minivm::Builder builder;
  double least = 0;
  double most = 1;
  for (const double x : {-1.0, -0.5, -0.25, 0.0, 0.25, 0.5, 1.0}) {
    const std::array<ir::Tangents::Change, 1> unit{builder.constant(1)};
    const auto change =
        ir::Tangents(builder, ir::Tangents::Kind::exact).of(*output, std::array{builder.constant(x)}, unit);
    const double slope = change.front() ? builder.number_at(*change.front()).value_or(0) : 0;
    if (!std::isfinite(slope)) continue;
    least = std::min(least, slope);
    most = std::max(most, slope);
  }
  if (least < 0) slopes_.push_back(least);
  if (most > 1) slopes_.push_back(most);
}

std::optional<double> GeneSpectrum::shorter_step(const Gene& gene, double step, double limit) const {
  constexpr double kSlack = 1 + 1e-9;
  constexpr double kNotableGrowth = 0.25;  // In unit time, of a wave that should neither grow nor fade.
  constexpr double kLeastDamping = 0.01;
  double weights = 0;
  double turning = 0;  // No imaginary part is larger.
  for (const Tap& tap : gene.feedback) {
    weights += std::abs(tap.weight);
    const bool is_mirrored = std::ranges::binary_search(gene.feedback, Tap{-tap.down, -tap.right, tap.weight});
    turning += is_mirrored ? 0 : std::abs(tap.weight);
  }
  const double steepest = std::abs(std::ranges::max(slopes_, {}, [](double slope) { return std::abs(slope); }));
  const bool may_spiral_out = gene.stepping.method == Method::euler && turning > 0 && steepest * weights > 1;
  if (step * (steepest * weights + 1) <= limit && !may_spiral_out) return std::nullopt;

  double fastest = 1;  // A saturated cell's.
  double damping_step = HUGE_VAL;
  bool all_are_damped = true;
  bool spirals_out = false;
  for (const Complex& value : transform_of(gene.feedback, gene.stepping)) {
    for (const double slope : slopes_) {
      const Complex eigenvalue = slope * value - 1.0;
      all_are_damped &= eigenvalue.real() < kSlack - 1;
      if (eigenvalue.real() > 1 - kSlack) continue;
      fastest = std::max(fastest, std::sqrt(std::norm(eigenvalue)));
      damping_step = std::min(damping_step, -eigenvalue.real() / std::norm(eigenvalue));
      const double allowed = eigenvalue.real() < -kLeastDamping ? 0 : kNotableGrowth;
      spirals_out |= std::norm(1.0 + step * eigenvalue) > std::pow(1 + allowed * step, 2) * kSlack;
    }
  }
  // Euler's method needs a shorter step for a wave that turns faster than it fades.
  if (may_spiral_out && all_are_damped && spirals_out) return std::max(damping_step, 1e-3 / fastest);
  return step * fastest > limit * kSlack ? std::optional(1 / fastest) : std::nullopt;
}

double GeneSpectrum::default_step(const Gene& gene) const {
  return shorter_step(gene, kUsualStep, 1).value_or(kUsualStep);
}

std::optional<double> GeneSpectrum::stable_step_if_unstable(const Gene& gene) const {
  return shorter_step(gene, gene.stepping.step, stability_limit(gene.stepping.method));
}

}  // namespace cnum::numerics
