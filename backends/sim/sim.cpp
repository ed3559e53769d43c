#include "backends/sim/sim.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backends/base/error.h"
#include "backends/base/host_memory.h"
#include "backends/interface/gene_lowering.h"
#include "backends/interface/hopfield_lowering.h"
#include "backends/ir/minivm_builder.h"
#include "backends/sim/ledger.h"
#include "backends/sim/programs/associative.h"
#include "backends/sim/programs/expressions.h"
#include "backends/sim/programs/layers.h"
#include "backends/sim/programs/moves.h"
#include "backends/sim/programs/products.h"

namespace cnum::sim {
namespace {

class HollowArray final : public Array {
 public:
  using Array::Array;

  void read(const Region& region, void* cells) const override {
    std::memset(cells, 0, region.cells() * cell_bytes(precision()));
  }
  void write(const Region& /*region*/, const void* /*cells*/) override {}
};

ArrayPtr array_of(Backend& host, const Shape& shape, Precision precision, const Cells& cells) {
  const std::shared_ptr<Array> array = host.allocate(shape, precision);
  write_cells(*array, cells);
  return array;
}

// Dynamics on the array.
class ArrayRun final : public Run {
 public:
  ArrayRun(Ledger& ledger, Backend& host, Dynamics network)
      : ledger_(ledger), host_(host), network_(std::move(network)) {
    for (const ArrayPtr& input : network_.inputs) cells_.push_back(ledger.executes() ? read_cells(*input) : Cells());
  }

  void advance(std::int64_t steps) override {
    ledger_.run([&](Processor& pe) {
      sim::advance(pe, network_, cells_, steps);
      return Cells();
    });
    for (std::size_t layer = 0; layer < network_.rates.results.size(); ++layer) {
      const Precision precision = network_.stepping.precision;
      if (!std::ranges::all_of(cells_[layer], [&](double cell) { return std::isfinite(round_to(precision, cell)); }))
        throw Diverged();
    }
  }

  bool settled(double tolerance) override {
    bool result = false;
    ledger_.run([&](Processor& pe) {
      result = sim::settled(pe, network_, cells_, tolerance);
      return Cells();
    });
    return result;
  }

  Probe probe(Index row, Index col) override {
    const Stepping& stepping = network_.stepping;
    const double state =
        ledger_.executes() ? round_to(stepping.precision, cells_[0][row * stepping.shape.width + col]) : 0;
    return {state, state};
  }

  Result finish(std::int64_t steps, bool /*with_state*/) override {
    advance(steps);
    const Stepping& stepping = network_.stepping;
    Result result;
    for (std::size_t layer = 0; layer < network_.rates.results.size(); ++layer) {
      result.layers.push_back(ledger_.executes() ? array_of(host_, stepping.shape, stepping.precision, cells_[layer])
                                                 : hollow_array(stepping.shape, stepping.precision));
    }
    return result;
  }

 private:
  Ledger& ledger_;
  Backend& host_;
  Dynamics network_;
  std::vector<Cells> cells_;
};

// The host computes, by its own shortcuts, and a run that only counts follows every call.
class ShadowedRun final : public Run {
 public:
  ShadowedRun(std::unique_ptr<Run> real, std::unique_ptr<Run> shadow)
      : real_(std::move(real)), shadow_(std::move(shadow)) {}

  void advance(std::int64_t steps) override {
    shadow_->advance(steps);
    real_->advance(steps);
  }
  bool settled(double tolerance) override {
    shadow_->settled(tolerance);
    return real_->settled(tolerance);
  }
  Probe probe(Index row, Index col) override {
    shadow_->probe(row, col);
    return real_->probe(row, col);
  }
  Result finish(std::int64_t steps, bool with_state) override {
    shadow_->finish(steps, with_state);
    return real_->finish(steps, with_state);
  }

 private:
  std::unique_ptr<Run> real_;
  std::unique_ptr<Run> shadow_;
};

class SimBackend final : public Backend {
 public:
  SimBackend(std::unique_ptr<Backend> host, std::unique_ptr<Machine> machine, bool executes)
      : host_(std::move(host)),
        ledger_(std::make_shared<Ledger>(std::move(machine), executes)),
        shadow_(new SimBackend(host_, ledger_)) {}

  std::string_view name() const override { return "sim"; }
  Accountant* accountant() override { return ledger_.get(); }

  std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) override {
    ledger_->note_load(shape.cells());
    return host_->allocate(shape, precision);
  }

  ArrayPtr map(const Map& operation) override {
    return costed(operation, is_shadow() ? hollow_array(operation.shape, operation.precision) : host_->map(operation));
  }

  double reduce(const Map& cells, Reduction reduction) override {
    const Cells executed = ledger_->run([&](Processor& pe) { return Cells{sim::reduce(pe, cells, reduction)}; }).cells;
    if (!executed.empty()) return executed.front();
    return is_shadow() ? 0 : host_->reduce(cells, reduction);
  }

  ArrayPtr noise(const Noise& operation) override {
    constexpr Index kOperationsPerDraw = 10;
    ledger_->leave_to_host(kOperationsPerDraw * operation.shape.cells(), operation.shape.cells());
    return is_shadow() ? hollow_array(operation.shape, operation.precision) : host_->noise(operation);
  }

  std::unique_ptr<Run> start(const Gene& operation) override {
    constexpr int kWholeBits = 4;  // With the sign.
    if (operation.bits && ledger_->layout().word_bits == 0)
      ledger_->lay_out({.word_bits = *operation.bits + kWholeBits});
    if (ledger_->executes()) return start_as_dynamics(*this, operation);
    return std::make_unique<ShadowedRun>(host_->start(operation), start_as_dynamics(*shadow_, operation));
  }

  std::unique_ptr<Run> start(const Dynamics& operation) override {
    auto run = std::make_unique<ArrayRun>(*ledger_, *host_, operation);
    if (ledger_->executes() || is_shadow()) return run;
    return std::make_unique<ShadowedRun>(host_->start(operation), std::move(run));
  }

  ArrayPtr rearrange(const Rearrangement& operation) override {
    if (keeps_runs(operation)) return costed(operation, host_->rearrange(operation));
    ledger_->leave_to_host(operation.shape.cells(), 2 * operation.shape.cells());
    return host_->rearrange(operation);
  }

  ArrayPtr resample(const Resampling& operation) override {
    const Index cells = operation.shape.cells();
    ledger_->leave_to_host(2 * operation.taps * cells, operation.lines.array->shape().cells() + cells);
    return host_->resample(operation);
  }

  ArrayPtr reduce(const LineReduction& operation) override { return costed(operation, host_->reduce(operation)); }
  ArrayPtr multiply(const Product& operation) override { return costed(operation, host_->multiply(operation)); }
  ArrayPtr pool(const Pooling& operation) override { return costed(operation, host_->pool(operation)); }
  ArrayPtr scatter(const Scattering& operation) override { return costed(operation, host_->scatter(operation)); }

  std::unique_ptr<Layer> prepare(const Convolution& operation) override {
    return std::make_unique<CostedLayer>(*this, operation);
  }

  ArrayPtr perform(const Primitive& operation) override {
    return std::visit([&](const auto& primitive) { return costed(primitive, host_->perform(operation)); }, operation);
  }

  ArrayPtr label(const Labelling& operation) override {
    const ArrayPtr labels = host_->label(operation);
    return costed(operation, labels, count_regions(operation, *labels));
  }

  ArrayPtr vote(const Voting& operation) override {
    return costed(operation, host_->vote(operation), count_true(operation.input));
  }
  ArrayPtr select(const Selection& operation) override {
    return costed(operation, host_->select(operation), count_true(operation.tags));
  }

  // The register gets the factors, as on other back ends, and the machine is charged for the matrix.
  ArrayPtr train(const HopfieldTraining& operation) override {
    ArrayPtr net = train_by_products(*this, operation, physical_memory_bytes());
    const bool has_signs = operation.rule == HopfieldTraining::Rule::hebb;
    if (is_factored(net->shape())) {
      ledger_->run([&](Processor& pe) { return pe.machine().form_weights(pe, net, has_signs); });
    }
    return net;
  }

  Recollection recall(const HopfieldRecall& operation) override {
    Recollection result = host_->recall(operation);
    result.state =
        charged(result.state, [&](Processor& pe) { return pe.machine().recall(pe, operation, result.passes); });
    return result;
  }

 private:
  class CostedLayer final : public Layer {
   public:
    CostedLayer(SimBackend& backend, const Convolution& layer)
        : backend_(backend), layer_(layer), real_(backend.host_->prepare(layer)) {}

    ArrayPtr run(const ArrayPtr& input) override {
      return backend_.charged(real_->run(input),
                              [&](Processor& pe) { return pe.machine().convolve(pe, layer_, input); });
    }

   private:
    SimBackend& backend_;
    Convolution layer_;
    std::unique_ptr<Layer> real_;
  };

  // A shadow gives hollow arrays. It has only what start_as_dynamics() needs.
  SimBackend(std::shared_ptr<Backend> host, std::shared_ptr<Ledger> ledger)
      : host_(std::move(host)), ledger_(std::move(ledger)) {}
  bool is_shadow() const { return shadow_ == nullptr; }

  double fold_of(const ArrayPtr& array, Reduction reduction, minivm::Opcode opcode) const {
    minivm::Builder builder;
    const minivm::NodeId cells = builder.input(0);
    const minivm::NodeId zero = builder.constant(0);
    return host_->reduce({array->shape(),
                          array->precision(),
                          builder.extract(builder.apply(opcode, cells, operand_count(opcode) == 2 ? zero : 0)),
                          {array}},
                         reduction);
  }
  Index count_true(const ArrayPtr& tags) const {
    return static_cast<Index>(fold_of(tags, Reduction::sum, minivm::Opcode::greater));
  }

  // Gives what the program made if it was executed, and else `result`, which is the host's.
  ArrayPtr charged(const ArrayPtr& result, const std::function<Cells(Processor&)>& program) {
    const auto [cells, bits] = ledger_->run(program);
    if (bits > 0 && !is_shadow() && fold_of(result, Reduction::max, minivm::Opcode::abs) >= std::ldexp(1, bits)) {
      ledger_->warn(fmt::format("the result does not fit in a word of {} bits; wordbits= widens it", bits));
    }
    return cells.empty() ? result : array_of(*host_, result->shape(), result->precision(), cells);
  }

  template <class Operation, class... Counts>
  ArrayPtr costed(const Operation& operation, const ArrayPtr& result, const Counts&... counts) {
    return charged(result, [&](Processor& pe) { return run(pe, operation, counts...); });
  }

  std::shared_ptr<Backend> host_;
  std::shared_ptr<Ledger> ledger_;
  std::unique_ptr<SimBackend> shadow_;
};

}  // namespace
}  // namespace cnum::sim

std::unique_ptr<cnum::Backend> cnum::make_sim_backend(std::unique_ptr<Backend> host,
                                                      std::unique_ptr<sim::Machine> machine, bool executes) {
  return std::make_unique<sim::SimBackend>(std::move(host), std::move(machine), executes);
}

cnum::ArrayPtr cnum::hollow_array(const Shape& shape, Precision precision) {
  return std::make_shared<sim::HollowArray>(shape, precision);
}
