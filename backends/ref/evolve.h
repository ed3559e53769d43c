#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "backends/interface/backend.h"
#include "backends/ref/grid.h"

namespace cnum::ref {

using Layers = std::vector<Grid>;

Layers copies_of(std::span<const ArrayPtr> arrays, Index channel);

// The network of one channel.
class Equation {
 public:
  virtual ~Equation() = default;

  virtual Layers start() const = 0;
  // x' of every layer; under Method::discrete, the next state.
  virtual Layers rates(const Layers& state, const Instant& instant) const = 0;
  // A gene's y.
  virtual std::optional<Grid> output(const Layers& /*state*/) const { return std::nullopt; }
  // Whether a cell counts as settled though it still moves.
  virtual bool held(double /*state*/, double /*rate*/) const { return false; }
};

// Steps equation_of(channel) for every channel. States are kept in doubles until they are given out.
std::unique_ptr<Run> evolve(const Stepping& stepping,
                            const std::function<std::unique_ptr<Equation>(Index)>& equation_of);

}  // namespace cnum::ref
