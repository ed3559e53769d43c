#include "vm/numerics/stiffness.h"

#include <algorithm>
#include <cmath>

#include "backends/base/error.h"
#include "backends/ir/passes/tangent.h"
#include "vm/numerics/integrator.h"

namespace cnum::numerics {
namespace {

using ir::Tangents;
using minivm::NodeId;
using minivm::Opcode;

std::vector<NodeId> inputs_from(minivm::Builder& builder, int first, std::size_t count) {
  std::vector<NodeId> inputs(count);
  for (NodeId& input : inputs) input = builder.input(first++);
  return inputs;
}

NodeId finite_or_zero(minivm::Builder& builder, NodeId value) {
  if (const std::optional<double> number = builder.number_at(value))
    return std::isfinite(*number) ? value : builder.constant(0);
  const NodeId is_finite = builder.apply(Opcode::less, builder.apply(Opcode::abs, value), builder.constant(HUGE_VAL));
  return builder.apply(Opcode::select, is_finite, value, builder.constant(0));
}

// Of a square matrix with no negative entry: the limit of the nth root of the norm of its nth power.
double largest_eigenvalue(std::vector<double> matrix, std::size_t side) {
  constexpr int kSquarings = 20;
  double logarithm = 0;
  for (int squarings = 0; squarings < kSquarings; ++squarings) {
    const double norm = std::ranges::max(matrix);
    if (norm == 0) return 0;
    logarithm += std::ldexp(std::log(norm), -squarings);
    std::vector<double> square(matrix.size());
    for (std::size_t i = 0; i < matrix.size(); ++i) {
      for (std::size_t k = 0; k < side; ++k)
        square[i] += matrix[i - i % side + k] / norm * matrix[k * side + i % side] / norm;
    }
    matrix = std::move(square);
  }
  return std::exp(logarithm);
}

// The power method, as a discrete network whose layers are multiplied by the Jacobian in each step.
class PowerIteration {
 public:
  explicit PowerIteration(const Network& network)
      : backend_(network.backend()), layers_(network.layer_count()), iteration_{network.stepping()} {
    const auto& [stepping, rates, inputs, signals] = *network.dynamics();
    iteration_.stepping.method = Method::discrete;
    // Outside the image a direction is 0, whatever the state is there.
    const NodeId outside = builder_.apply(Opcode::bounded, builder_.constant(0));
    std::vector<Tangents::Change> directions;
    for (int layer = 0; layer < layers_; ++layer) {
      directions.emplace_back(builder_.apply(Opcode::subtract, builder_.input(layer), outside));
      ArrayPtr noise =
          backend_.noise({stepping.shape, stepping.precision, Noise::Distribution::normal, random_key(1, layer)});
      if (stepping.mask) noise = masked(noise);
      iteration_.inputs.push_back(noise);
    }
    iteration_.inputs.insert(iteration_.inputs.end(), inputs.begin(), inputs.end());
    const std::vector<NodeId> state = inputs_from(builder_, layers_, inputs.size());
    for (const Tangents::Change change : Tangents(builder_, Tangents::Kind::exact).of(rates, state, directions))
      products_.push_back(finite_or_zero(builder_, change.value_or(builder_.constant(0))));
  }

  // Multiplies so often by the Jacobian less `shift`, over `scale`, and gives the growth of each time.
  double multiply(int times, double scale, double shift) {
    std::vector<NodeId> scaled;
    for (int layer = 0; layer < layers_; ++layer) {
      const NodeId less = builder_.apply(Opcode::multiply, builder_.constant(shift), builder_.input(layer));
      scaled.push_back(builder_.apply(Opcode::divide, builder_.apply(Opcode::subtract, products_[layer], less),
                                      builder_.constant(scale)));
    }
    iteration_.rates = builder_.extract(scaled);
    const Arrays before = direction();
    std::ranges::move(backend_.start(iteration_)->finish(times, true).layers, iteration_.inputs.begin());
    const double square = dot(direction(), direction());
    cosine_ = dot(before, direction()) / std::sqrt(dot(before, before) * square);
    return std::pow(square / dot(before, before), 0.5 / times);
  }
  // Of the angle by which the last multiply() turned the direction.
  double cosine() const { return cosine_; }

 private:
  Arrays direction() const { return {iteration_.inputs.begin(), iteration_.inputs.begin() + layers_}; }

  ArrayPtr masked(const ArrayPtr& array) {
    const NodeId kept = builder_.apply(Opcode::select, builder_.input(1), builder_.input(0), builder_.constant(0));
    return backend_.map(
        {array->shape(), array->precision(), builder_.extract(kept), {array, iteration_.stepping.mask}});
  }

  double dot(const Arrays& a, const Arrays& b) {
    const minivm::Program product =
        builder_.extract(builder_.apply(Opcode::multiply, builder_.input(0), builder_.input(1)));
    double sum = 0;
    for (int layer = 0; layer < layers_; ++layer)
      sum +=
          backend_.reduce({iteration_.stepping.shape, Precision::f64, product, {a[layer], b[layer]}}, Reduction::sum);
    return sum;
  }

  Backend& backend_;
  int layers_;
  Dynamics iteration_;
  minivm::Builder builder_;
  std::vector<NodeId> products_;
  double cosine_ = 0;
};

// The size of the largest eigenvalue of the Jacobian less `shift`, given a bound on it; 0 if it is well below
// `notable`. It is negative if that eigenvalue simply grows.
double dominant_size(const Network& network, double shift, double bound, double notable) {
  constexpr int kTimes = 8;
  PowerIteration iteration(network);
  double size = bound;
  // The estimate rises toward the eigenvalue; slowly at first, if that belongs to a few cells among many.
  for (const double share : {0.0, 0.3, 0.5, 0.8, 0.9, 0.9}) {
    size *= iteration.multiply(kTimes, size, shift);
    if (!(size > share * notable)) return 0;
  }
  for (int again = 0; again < 2; ++again) {
    iteration.multiply(1, size, shift);
    if (iteration.cosine() < 0.9) return size;
  }
  return -size;
}

double largest_stable_size(const Stepping& stepping) {
  constexpr double kSlack = 1.001;  // For rounding: a step right on the limit is not past it.
  return kSlack * stability_limit(stepping.method) / stepping.step;
}

// Its rates less the constant part, which has no slope.
Dynamics dynamics_of(const Gene& gene) {
  minivm::Builder builder;
  const NodeId x = builder.input(0);
  const NodeId y = builder.apply(Opcode::bounded, builder.splice(*gene.output, std::array{x}));
  return {gene.stepping, builder.extract(builder.apply(Opcode::subtract, builder.stencil(y, gene.feedback), x)), {{}}};
}

}  // namespace

void StiffnessBound::differentiate() {
  const Network& network = network_;
  builder_ = {};
  entries_.clear();
  constexpr std::size_t kMostNodes = minivm::kMaxNodes / 20;
  constexpr int kMostLayers = 100;
  const Dynamics& dynamics = *network.dynamics();
  if (dynamics.rates.nodes.size() * network.layer_count() > kMostNodes || network.layer_count() > kMostLayers) return;
  const std::vector<NodeId> inputs = inputs_from(builder_, 0, dynamics.inputs.size());
  for (int layer = 0; layer < network.layer_count(); ++layer) {
    std::vector<Tangents::Change> changes(layer);
    changes.emplace_back(builder_.constant(1));
    for (const Tangents::Change change : Tangents(builder_, Tangents::Kind::bound).of(dynamics.rates, inputs, changes))
      entries_.push_back(finite_or_zero(builder_, change.value_or(builder_.constant(0))));
  }
}

double StiffnessBound::operator()() {
  if (entries_.empty() || !network_.timing().forcing.timed.empty()) differentiate();
  matrix_.clear();
  for (const NodeId entry : entries_) {
    const std::optional<double> number = builder_.number_at(entry);
    matrix_.push_back(number ? *number
                             : network_.backend().reduce(network_.where_evolving(builder_, entry), Reduction::max));
  }
  return matrix_.empty() ? 0 : largest_eigenvalue(matrix_, network_.layer_count());
}

double stiffness_within_a_step(const Network& network) {
  Network next = network;
  next.stepping().method = Method::euler;
  next.set_state(next.start()->finish(1, true).layers);
  return std::max(StiffnessBound(network)(), StiffnessBound(next)());
}

std::optional<double> stable_step_if_unstable(const Network& network) {
  const double limit = largest_stable_size(network.stepping());
  const double bound = StiffnessBound(network)();
  if (bound <= limit) return std::nullopt;
  try {
    double size = dominant_size(network, 0, bound, limit);
    // A damped eigenvalue may hide behind one that grows faster.
    if (const double growth = -size; growth > limit)
      size = dominant_size(network, growth, bound + growth, limit + growth) - growth;
    return size > limit ? std::optional(1 / size) : std::nullopt;
  } catch (const Diverged&) {
    return std::nullopt;  // The run itself will say what is not finite.
  }
}

std::optional<double> stable_step_if_unstable(const Network& network, const Arrays& last) {
  Network there = network.gene() != nullptr ? Network(network.backend(), dynamics_of(*network.gene())) : network;
  there.set_state(last);
  if (StiffnessBound(there)() < 0.25 * largest_stable_size(there.stepping())) return std::nullopt;
  if (const std::optional<double> step = stable_step_if_unstable(there)) return step;
  // An unstable state hops between two values, and the rate may be steep at only one of them.
  try {
    Network next = network;
    next.set_state(last);
    there.set_state(next.start()->finish(1, true).layers);
  } catch (const Diverged&) {
    return std::nullopt;
  }
  return stable_step_if_unstable(there);
}

}  // namespace cnum::numerics
