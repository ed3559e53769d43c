#include "backends/ref/gene_equation.h"

#include <cmath>

#include "backends/base/random.h"
#include "backends/ref/evaluate.h"

namespace cnum::ref {
namespace {

using Part = Mismatch::Part;

class GeneEquation final : public Equation {
 public:
  GeneEquation(const Gene& gene, Index channel)
      : gene_(gene),
        channel_(channel),
        sides_(fixed_point(gene.sides.value_or(Sides::all(gene.stepping.boundary)))),
        drive_(drive()) {}

  Layers start() const override { return one_layer(fixed_point(gene_.start)); }

  Layers rates(const Layers& state, const Instant& /*instant*/) const override {
    const Grid y = *output(state);
    return one_layer(grid([&](Index row, Index col) {
      const double x = state[0].at(row, col);
      const double pull = weighted(y, gene_.feedback, Part::feedback, row, col) + drive_.at(row, col);
      return gene_.bits ? fixed_point(fixed_point(1 - gene_.stepping.step) * x + pull) : -x + pull;
    }));
  }

  std::optional<Grid> output(const Layers& state) const override {
    const Grid& x = state[0];
    if (!gene_.output) return grid([&](Index row, Index col) { return std::clamp(x.at(row, col), -1.0, 1.0); });
    const Precision precision = gene_.bits ? Precision::f64 : gene_.stepping.precision;
    const Layers y = evaluate(*gene_.output, {&x}, {x.height(), x.width(), precision, {}, sides_});
    return grid([&](Index row, Index col) { return fixed_point(y[0].at(row, col)); });
  }

  bool held(double state, double rate) const override {
    if (gene_.output || gene_.bits || gene_.stepping.step > 1) return false;
    return (state >= 1 && state + rate >= 1) || (state <= -1 && state + rate <= -1);
  }

 private:
  static Layers one_layer(Grid layer) {
    Layers layers;
    layers.push_back(std::move(layer));
    return layers;
  }

  template <class Value>
  Grid grid(Value value) const {
    return Grid::of(gene_.stepping.shape.height, gene_.stepping.shape.width, value);
  }

  double cell_of(const Field& field, Index row, Index col) const {
    if (const auto* number = std::get_if<double>(&field)) return *number;
    return channel_of(std::get<ArrayPtr>(field), channel_).at(row, col);
  }

  // These four change nothing unless the gene has `bits`.
  double fixed_point(double value) const {
    if (!gene_.bits) return value;
    const double scale = std::exp2(*gene_.bits);
    return std::floor(value * scale + 0.5) / scale;
  }
  Sides fixed_point(Sides sides) const {
    for (Boundary& side : sides.of) side.value = fixed_point(side.value);
    return sides;
  }

  Grid fixed_point(const Field& field) const {
    return grid([&](Index row, Index col) { return fixed_point(cell_of(field, row, col)); });
  }
  double coefficient(double weight) const { return gene_.bits ? fixed_point(gene_.stepping.step * weight) : weight; }

  double own_weight(Part part, const Tap& tap, Index row, Index col) const {
    if (!gene_.mismatch) return tap.weight;
    const Index cell = cell_index(gene_.stepping.shape, channel_, row, col);
    return tap.weight + tap.weight * gene_.mismatch->sigma * normal_at(gene_.mismatch->key(part, tap), cell);
  }

  double weighted(const Grid& values, const Taps& taps, Part part, Index row, Index col) const {
    double sum = 0;
    for (const Tap& tap : taps) {
      sum += coefficient(own_weight(part, tap, row, col)) * values.sample(row + tap.down, col + tap.right, sides_);
    }
    return sum;
  }

  // sum(B * u) + z + bias, which does not change with time.
  Grid drive() const {
    const Grid u = fixed_point(gene_.input);
    return grid([&](Index row, Index col) {
      const double z = own_weight(Part::z, {0, 0, gene_.z}, row, col) + cell_of(gene_.bias, row, col);
      return weighted(u, gene_.control, Part::control, row, col) + coefficient(z);
    });
  }

  Gene gene_;
  Index channel_;
  Sides sides_;
  Grid drive_;
};

}  // namespace

std::unique_ptr<Equation> gene_equation(const Gene& gene, Index channel) {
  return std::make_unique<GeneEquation>(gene, channel);
}

}  // namespace cnum::ref
