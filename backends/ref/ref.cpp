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
#include "backends/ref/selection.h"
#include "backends/ref/tensors.h"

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
  DynamicsEquation(Dynamics dynamics, Index channel) : dynamics_(std::move(dynamics)), channel_(channel) {}

  Layers start() const override {
    Layers layers;
    for (std::size_t layer = 0; layer < dynamics_.rates.results.size(); ++layer) {
      const Grid& grid = channel_of(dynamics_.inputs[layer], channel_);
      layers.push_back(Grid::of(grid.height(), grid.width(), [&](Index row, Index col) { return grid.at(row, col); }));
    }
    return layers;
  }

  Layers rates(const Layers& state) const override {
    std::vector<const Grid*> inputs = channels_of(dynamics_.inputs, channel_);
    for (std::size_t layer = 0; layer < state.size(); ++layer) inputs[layer] = &state[layer];
    const Stepping& stepping = dynamics_.stepping;
    return evaluate(dynamics_.rates, inputs,
                    {stepping.shape.height, stepping.shape.width, stepping.precision, stepping.boundary});
  }

 private:
  Dynamics dynamics_;
  Index channel_;
};

class RefBackend final : public Backend {
 public:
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
    if (operation.bits) stepping.method = Method::discrete;
    return evolve(stepping, [&](Index channel) { return gene_equation(operation, channel); });
  }

  std::unique_ptr<Run> start(const Dynamics& operation) override {
    return evolve(operation.stepping,
                  [&](Index channel) { return std::make_unique<DynamicsEquation>(operation, channel); });
  }

  ArrayPtr rearrange(const Rearrangement& operation) override { return ref::rearrange(operation); }
  ArrayPtr reduce(const LineReduction& operation) override { return ref::reduce(operation); }
  ArrayPtr resample(const Resampling& operation) override { return ref::resample(operation); }
  ArrayPtr multiply(const Product& operation) override { return ref::multiply(operation); }
  ArrayPtr pool(const Pooling& operation) override { return ref::pool(operation); }
  std::unique_ptr<Layer> prepare(const Convolution& operation) override { return ref::prepare(operation); }

  ArrayPtr label(const Labelling& operation) override { return ref::label(operation); }
  ArrayPtr vote(const Voting& operation) override { return ref::vote(operation); }
  ArrayPtr scatter(const Scattering& operation) override { return ref::scatter(operation); }
  ArrayPtr select(const Selection& operation) override { return ref::select(operation); }
  ArrayPtr train(const HopfieldTraining& operation) override { return ref::train(operation); }
  Recollection recall(const HopfieldRecall& operation) override { return ref::recall(operation); }
};

}  // namespace
}  // namespace cnum::ref

std::unique_ptr<cnum::Backend> cnum::make_ref_backend() { return std::make_unique<ref::RefBackend>(); }
