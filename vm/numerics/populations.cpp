#include "vm/numerics/populations.h"

#include <algorithm>

#include "backends/ir/minivm_builder.h"
#include "vm/numerics/ranges.h"

namespace cnum::numerics {

using minivm::NodeId;
using minivm::Opcode;

Populations::Populations(const Network& network) : network_(network) {
  for (int layer = 0; layer < network.layer_count(); ++layer) kinds_.push_back(kind_of(layer));
}

Populations::Kind Populations::kind_of(int layer) const {
  using enum Opcode;
  const minivm::Program& rates = network_.dynamics()->rates;
  const minivm::Graph rate = part_of(rates, rates.results[layer]);
  const std::vector<minivm::ParameterId>& timed = network_.timing().forcing.timed;
  const auto evolving = static_cast<int>(network_.layer_count() + network_.timing().delays.size());
  bool is_driven = false;
  bool is_coupled = false;
  std::vector<bool> vanishes;  // At least in proportion to the layer.
  for (const auto& [opcode, operands, index] : rate.nodes) {
    const auto of = [&, ids = operands](int i) -> bool { return vanishes[ids[i]]; };
    bool own = false;
    if (opcode == input) {
      own = index == layer;
      is_driven |= !own && index < evolving;
    } else if (opcode == parameter) {
      const bool is_timed = std::ranges::count(timed, index) > 0;
      own = !is_timed && rates.parameters[index] == 0;
      is_driven |= is_timed;
    } else if (opcode == stencil || opcode == bounded) {
      own = of(0) && network_.stepping().boundary.value == 0;
      is_coupled |= own;
    } else if (opcode == power) {
      const minivm::Node& exponent = rate.nodes[operands[1]];
      own = of(0) && exponent.opcode == parameter && rates.parameters[exponent.index] >= 1;
    } else {
      own = opcode == negate || opcode == abs || opcode == sat || opcode == tanh || opcode == sin ? of(0)
            : opcode == add || opcode == subtract || opcode == min || opcode == max               ? of(0) && of(1)
            : opcode == multiply                                                                  ? of(0) || of(1)
            : opcode == divide                                                                    ? of(0) && !of(1)
                               : opcode == select && of(1) && of(2);
    }
    vanishes.push_back(own);
  }
  if (!is_driven || !vanishes[rate.results.front()]) return Kind::none;
  return is_coupled ? Kind::whole : Kind::cells;
}

bool Populations::would_underflow(const Arrays& layers) const {
  constexpr double kTiny = 1e-30;
  const Arrays start = network_.state();
  for (std::size_t layer = 0; network_.is_single() && layer < kinds_.size(); ++layer) {
    if (kinds_[layer] == Kind::whole && largest(network_.backend(), layers[layer]) < kTiny &&
        largest(network_.backend(), start[layer]) > 0)
      return true;
    if (kinds_[layer] != Kind::cells) continue;
    minivm::Builder builder;
    const NodeId is_tiny =
        builder.apply(Opcode::less, builder.apply(Opcode::abs, builder.input(1)), builder.constant(kTiny));
    const NodeId is_lost = builder.apply(Opcode::logical_and, builder.apply(Opcode::abs, builder.input(0)), is_tiny);
    const Map lost{layers[layer]->shape(), Precision::f32, builder.extract(is_lost), {start[layer], layers[layer]}};
    if (network_.backend().reduce(lost, Reduction::max) > 0) return true;
  }
  return false;
}

// Its size on the way is taken as the geometric mean of those at both ends.
ArrayPtr Populations::weighed(int layer, const ArrayPtr& end, const ArrayPtr& errors, double scale) const {
  constexpr double kFarSmaller = 4;
  if (kinds_[layer] == Kind::none) return errors;
  Backend& backend = network_.backend();
  const ArrayPtr start = network_.state()[layer];
  Map map{errors->shape(), errors->precision(), {}, {errors}};
  minivm::Builder builder;
  NodeId size = 0;
  if (kinds_[layer] == Kind::whole) {
    const double whole = std::sqrt(largest(backend, start)) * std::sqrt(largest(backend, end));
    if (kFarSmaller * whole >= scale) return errors;
    size = builder.constant(whole);
  } else {
    map.inputs = {errors, start, end};
    const auto root = [&](int i) { return builder.apply(Opcode::sqrt, builder.apply(Opcode::abs, builder.input(i))); };
    size = builder.apply(Opcode::multiply, root(1), root(2));
  }
  size = builder.apply(Opcode::max, size, builder.constant(network_.is_single() ? 1e-32 : 1e-290));
  const NodeId share = builder.apply(Opcode::divide, builder.input(0), size);
  const NodeId enlarged = builder.apply(Opcode::multiply, share, builder.constant(scale / kFarSmaller));
  map.program = builder.extract(builder.apply(Opcode::max, builder.input(0), enlarged));
  return backend.map(map);
}

}  // namespace cnum::numerics
