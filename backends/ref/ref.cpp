#include "backends/ref/ref.h"

#include <cmath>
#include <limits>

#include "backends/base/random.h"
#include "backends/ref/evaluate.h"
#include "backends/ref/evolve.h"
#include "backends/ref/gene_equation.h"
#include "backends/ref/hopfield.h"
#include "backends/ref/layers.h"
#include "backends/ref/primitives.h"

namespace cnum::ref {
namespace {

std::vector<const Grid*> channels_of(const std::vector<ArrayPtr>& arrays, Index channel) {
  std::vector<const Grid*> grids;
  grids.reserve(arrays.size());
  for (const ArrayPtr& array : arrays) grids.push_back(&channel_of(array, channel));
  return grids;
}

Grid evaluate_channel(const Map& map, Index channel) {
  const Domain domain{map.shape.height, map.shape.width, map.precision, map.boundary};
  return std::move(evaluate(map.program, channels_of(map.inputs, channel), domain).front());
}

class DynamicsEquation final : public Equation {
 public:
  DynamicsEquation(Dynamics dynamics, Index channel) : dynamics_(std::move(dynamics)), channel_(channel) {
    const Shape plane{dynamics_.stepping.shape.height, dynamics_.stepping.shape.width};
    for (minivm::Node& node : dynamics_.rates.nodes) {
      if (node.opcode != minivm::Opcode::row && node.opcode != minivm::Opcode::col) continue;
      dynamics_.inputs.push_back(array_of_cells(plane, Precision::f64, [&](Index cell) {
        return node.opcode == minivm::Opcode::row ? cell / plane.width : cell % plane.width;
      }));
      node = {.opcode = minivm::Opcode::input, .index = static_cast<int>(dynamics_.inputs.size()) - 1};
    }
  }

  Layers start() const override {
    return copies_of(std::span(dynamics_.inputs).first(dynamics_.rates.results.size()), channel_);
  }

  Layers rates(const Layers& state, const Instant& instant) const override {
    std::vector<const Grid*> inputs = channels_of(dynamics_.inputs, channel_);
    for (std::size_t layer = 0; layer < state.size(); ++layer) inputs[layer] = &state[layer];
    const Stepping& stepping = dynamics_.stepping;
    minivm::Program rates = dynamics_.rates;
    std::vector<double> values(dynamics_.signals.parameters.size());
    if (!values.empty()) dynamics_.signals.at(instant, values);
    for (std::size_t i = 0; i < values.size(); ++i) rates.parameters[dynamics_.signals.parameters[i]] = values[i];
    return evaluate(rates, inputs,
                    {stepping.shape.height, stepping.shape.width, stepping.precision, stepping.boundary});
  }

 private:
  Dynamics dynamics_;
  Index channel_;
};

class RefBackend final : public Backend {
 public:
  RefBackend() : Backend(nullptr) {}

  std::string_view name() const override { return "ref"; }

  std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) override {
    return array_of(shape, precision, [&](Index) { return Grid(shape.height, shape.width); });
  }

  ArrayPtr map(const Map& operation) override {
    return array_of(operation.shape, operation.precision,
                    [&](Index channel) { return evaluate_channel(operation, channel); });
  }

  double reduce(const Map& cells, Reduction reduction) override {
    double sum = 0;
    double least = std::numeric_limits<double>::infinity();
    double most = -least;
    for (Index channel = 0; channel < cells.shape.channels; ++channel) {
      const Grid grid = evaluate_channel(cells, channel);
      for (const double cell : grid.cells()) {
        if (std::isnan(cell)) return cell;
        sum += cell;
        least = std::min(least, cell);
        most = std::max(most, cell);
      }
    }
    if (reduction == Reduction::sum) return sum;
    return reduction == Reduction::min ? least : most;
  }

  ArrayPtr noise(const Noise& operation) override {
    const Shape& shape = operation.shape;
    const auto draw = operation.distribution == Noise::Distribution::uniform ? uniform_at : normal_at;
    return array_of(shape, operation.precision, [&](Index channel) {
      return Grid::of(shape.height, shape.width, [&](Index row, Index col) {
        return operation.offset + operation.scale * draw(operation.key, cell_index(shape, channel, row, col));
      });
    });
  }

  std::unique_ptr<Run> start(const Gene& operation) override {
    Stepping stepping = operation.stepping;
    if (operation.bits) std::tie(stepping.method, stepping.precision) = std::pair(Method::discrete, Precision::f64);
    return evolve(stepping, [&](Index channel) { return gene_equation(operation, channel); });
  }

  std::unique_ptr<Run> start(const Dynamics& operation) override {
    return evolve(operation.stepping,
                  [&](Index channel) { return std::make_unique<DynamicsEquation>(operation, channel); });
  }

  ArrayPtr perform(const Operation& operation) override { return perform_on(*this, operation); }
  std::unique_ptr<Layer> prepare(const Convolution& operation) override { return ref::prepare(operation); }
  Recollection recall(const HopfieldRecall& operation) override { return ref::recall(operation); }
};

}  // namespace
}  // namespace cnum::ref

std::unique_ptr<cnum::Backend> cnum::make_ref_backend() { return std::make_unique<ref::RefBackend>(); }
