#include "backends/sim/sim.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backends/ir/minivm_builder.h"
#include "backends/sim/programs/associative.h"
#include "backends/sim/programs/layers.h"
#include "backends/sim/programs/moves.h"
#include "backends/sim/programs/products.h"
#include "backends/sim/runs.h"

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

class SimBackend final : public Backend {
 public:
  SimBackend(std::unique_ptr<Backend> host, std::unique_ptr<Machine> machine, bool executes, std::uint64_t seed)
      : Backend(std::move(host)),
        ledger_(std::make_shared<Ledger>(std::move(machine), executes, seed)),
        shadow_(new SimBackend(host_, ledger_)) {}

  std::string_view name() const override { return "sim"; }
  Accountant& accountant() override { return *ledger_; }

  std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) override {
    ledger_->note_input(shape.cells());
    return host_->allocate(shape, precision);
  }

  ArrayPtr map(const Map& operation) override {
    if (!is_shadow() && ledger_->is_done_ahead(operation)) {
      ArrayPtr table = host_->map(operation);
      ledger_->note_literal(table);
      return table;
    }
    return charged(is_shadow() ? hollow_array(operation.shape, operation.precision) : host_->map(operation),
                   [&](Processor& pe) { return pe.machine().map(pe, operation); });
  }

  double reduce(const Map& cells, Reduction reduction) override {
    if (!is_shadow() && ledger_->is_done_ahead(cells)) return host_->reduce(cells, reduction);
    const Cells executed =
        ledger_->run([&](Processor& pe) { return Cells{pe.machine().reduce(pe, cells, reduction)}; }).cells;
    if (!executed.empty()) return executed.front();
    return is_shadow() ? 0 : host_->reduce(cells, reduction);
  }

  ArrayPtr noise(const Noise& operation) override {
    constexpr Index kOperationsPerDraw = 10;
    ledger_->leave_to_host(kOperationsPerDraw * operation.shape.cells(), operation.shape.cells());
    return host_->noise(operation);
  }

  Plan plan(StepPtr step) override {
    return plan_on_array(*ledger_, ledger_->executes() ? *this : *shadow_, *host_, step);
  }

  ArrayPtr perform(const Operation& operation) override {
    return std::visit([&](const auto& own) { return simulate(own); }, operation);
  }

  std::unique_ptr<Layer> prepare(const Convolution& operation) override {
    return std::make_unique<CostedLayer>(*this, operation);
  }

  // Its arrays are the host's already.
  ArrayPtr on_host(const ArraySlots& arrays, const std::function<ArrayPtr(Backend&)>& work) override {
    ArrayPtr result = work(*host_);
    Index moved = result->shape().cells();
    for (const ArrayPtr* array : arrays) moved += *array ? (*array)->shape().cells() : 0;
    ledger_->leave_to_host(moved, moved);
    return result;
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

  // By its program in programs/, if it has one.
  template <class Own>
  ArrayPtr simulate(const Own& operation) {
    if constexpr (requires(Processor & pe) { run(pe, operation); }) return costed(operation, host_->perform(operation));
    return Backend::perform(operation);
  }

  ArrayPtr simulate(const Rearrangement& operation) {
    if (keeps_runs(operation)) return costed(operation, host_->perform(operation));
    ledger_->leave_to_host(operation.shape.cells(), 2 * operation.shape.cells());
    return host_->perform(operation);
  }

  ArrayPtr simulate(const Resampling& operation) {
    const Index cells = operation.shape.cells();
    ledger_->leave_to_host(2 * operation.taps * cells, operation.lines.array->shape().cells() + cells);
    return host_->perform(operation);
  }

  ArrayPtr simulate(const Labelling& operation) {
    const ArrayPtr labels = host_->perform(operation);
    return costed(operation, labels, count_regions(operation, *labels));
  }

  ArrayPtr simulate(const Voting& operation) {
    return costed(operation, host_->perform(operation), count_true(operation.input));
  }
  ArrayPtr simulate(const Selection& operation) {
    return costed(operation, host_->perform(operation), count_true(operation.tags));
  }

  // The register gets the factors, as on other back ends, and the machine is charged for the matrix.
  ArrayPtr simulate(const HopfieldTraining& operation) {
    ArrayPtr net = Backend::perform(operation);
    const bool has_signs = operation.rule == HopfieldTraining::Rule::hebb;
    if (is_factored(net->shape())) {
      ledger_->run([&](Processor& pe) { return pe.machine().form_weights(pe, net, has_signs); });
    }
    return net;
  }

  // A shadow gives hollow arrays. It has only the maps that a run needs.
  SimBackend(std::shared_ptr<Backend> host, std::shared_ptr<Ledger> ledger)
      : Backend(std::move(host)), ledger_(std::move(ledger)) {}
  bool is_shadow() const { return shadow_ == nullptr; }

  Index count_true(const ArrayPtr& tags) const {
    minivm::Builder builder;
    const minivm::NodeId cells = builder.input(0);
    const minivm::NodeId is_true = builder.apply(minivm::Opcode::greater, cells, builder.constant(0));
    return static_cast<Index>(
        host_->reduce({tags->shape(), tags->precision(), builder.extract(is_true), {tags}}, Reduction::sum));
  }

  // Gives what the program made if it was executed, and else `result`, which is the host's.
  ArrayPtr charged(const ArrayPtr& result, const std::function<Cells(Processor&)>& program) {
    const auto [cells, bits, is_analogue] = ledger_->run(program);
    if (is_analogue && !is_shadow()) check_range(*ledger_, *host_, result);
    if (bits > 0 && !is_shadow() && largest(*host_, result) >= std::ldexp(1, bits)) {
      ledger_->account.warn(fmt::format("the result does not fit in a word of {} bits; wordbits= widens it", bits));
    }
    return cells.empty() ? result : array_of(*host_, result->shape(), result->precision(), cells);
  }

  template <class Own, class... Counts>
  ArrayPtr costed(const Own& operation, const ArrayPtr& result, const Counts&... counts) {
    return charged(result, [&](Processor& pe) { return run(pe, operation, counts...); });
  }

  std::shared_ptr<Ledger> ledger_;
  std::unique_ptr<SimBackend> shadow_;
};

}  // namespace
}  // namespace cnum::sim

std::unique_ptr<cnum::Backend> cnum::make_sim_backend(std::unique_ptr<Backend> host,
                                                      std::unique_ptr<sim::Machine> machine, bool executes,
                                                      std::uint64_t seed) {
  return std::make_unique<sim::SimBackend>(std::move(host), std::move(machine), executes, seed);
}

cnum::ArrayPtr cnum::hollow_array(const Shape& shape, Precision precision) {
  return std::make_shared<sim::HollowArray>(shape, precision);
}
