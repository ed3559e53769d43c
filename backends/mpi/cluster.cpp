#include "backends/mpi/cluster.h"

#include "backends/base/module.h"
#include "backends/cpu/cpu.h"
#include "backends/interface/gene_lowering.h"
#include "backends/mpi/maps.h"
#include "backends/mpi/products.h"
#include "backends/mpi/split_array.h"
#include "backends/mpi/stepping.h"

namespace cnum::mpi {
namespace {

// What has no distributed form: these arrays are replaced by whole ones on the first rank, which does the work.
template <class Work>
ArrayPtr on_first_rank(Ranks& ranks, const std::vector<ArrayPtr*>& arrays, const Work& work) {
  std::map<ArrayPtr, ArrayPtr> wholes;
  for (ArrayPtr* array : arrays) {
    const auto [whole, is_new] = wholes.try_emplace(*array);
    if (is_new) whole->second = ranks.gather(**array, false);
    *array = whole->second;
  }
  return ranks.split(ranks.is_root() ? work(ranks.local()) : nullptr, 0);
}

class GatheredLayer final : public Layer {
 public:
  GatheredLayer(Ranks& ranks, const Convolution& operation)
      : ranks_(ranks), layer_(ranks.is_root() ? ranks.local().prepare(operation) : nullptr) {}

  ArrayPtr run(const ArrayPtr& input) override {
    ArrayPtr whole = input;
    return on_first_rank(ranks_, {&whole}, [&](Backend&) { return layer_->run(whole); });
  }

 private:
  Ranks& ranks_;
  std::unique_ptr<Layer> layer_;
};

class Cluster final : public Backend, private Accountant {
 public:
  explicit Cluster(int threads)
      : ranks_(std::make_shared<Ranks>(*CNUM_IN_MODULE("cnum_transport", cnum_transport)(), make_mc_backend(threads))),
        machine_(threads) {}

  std::string_view name() const override { return "mpi"; }

  std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) override {
    return SplitArray::allocated(*ranks_, shape, precision);
  }

  ArrayPtr map(const Map& operation) override { return mpi::map(*ranks_, operation); }
  double reduce(const Map& cells, Reduction reduction) override { return mpi::reduce(*ranks_, cells, reduction); }
  ArrayPtr noise(const Noise& operation) override { return mpi::noise(*ranks_, operation); }

  std::unique_ptr<Run> start(const Gene& operation) override {
    if (operation.bits || operation.mismatch) return start_as_dynamics(*this, operation);
    return evolve(*ranks_, machine_, operation);
  }
  std::unique_ptr<Run> start(const Dynamics& operation) override { return evolve(*ranks_, machine_, operation); }

  ArrayPtr rearrange(const Rearrangement& operation) override {
    if (ArrayPtr result = rearrange_channels(*ranks_, operation)) return result;
    Rearrangement whole = operation;
    std::vector<ArrayPtr*> sources;
    for (Rearrangement::Piece& piece : whole.pieces) sources.push_back(&piece.source);
    return on_first_rank(*ranks_, sources, [&](Backend& local) { return local.rearrange(whole); });
  }

  ArrayPtr multiply(const Product& operation) override {
    if (ArrayPtr result = mpi::multiply(*ranks_, operation, layout_.map)) return result;
    Product whole = operation;
    return on_first_rank(*ranks_, {&whole.left.array, &whole.right.array},
                         [&](Backend& local) { return local.multiply(whole); });
  }

  ArrayPtr reduce(const LineReduction& operation) override {
    LineReduction whole = operation;
    return on_first_rank(*ranks_, {&whole.lines.array}, [&](Backend& local) { return local.reduce(whole); });
  }

  ArrayPtr resample(const Resampling& operation) override {
    Resampling whole = operation;
    return on_first_rank(*ranks_, {&whole.lines.array}, [&](Backend& local) { return local.resample(whole); });
  }

  ArrayPtr pool(const Pooling& operation) override { return gathered(&Backend::pool, operation, &Pooling::input); }
  std::unique_ptr<Layer> prepare(const Convolution& operation) override {
    return std::make_unique<GatheredLayer>(*ranks_, operation);
  }
  ArrayPtr label(const Labelling& operation) override {
    return gathered(&Backend::label, operation, &Labelling::input);
  }
  ArrayPtr vote(const Voting& operation) override { return gathered(&Backend::vote, operation, &Voting::input); }
  ArrayPtr scatter(const Scattering& operation) override {
    return gathered(&Backend::scatter, operation, &Scattering::values, &Scattering::indices);
  }
  ArrayPtr select(const Selection& operation) override {
    return gathered(&Backend::select, operation, &Selection::values, &Selection::tags);
  }

  ArrayPtr train(const HopfieldTraining& operation) override {
    if (operation.rule == HopfieldTraining::Rule::hebb) return operation.patterns;
    return gathered(&Backend::train, operation, &HopfieldTraining::patterns);
  }

  Recollection recall(const HopfieldRecall& operation) override {
    if (operation.mode == HopfieldRecall::Mode::synchronous) return mpi::recall(*this, *ranks_, operation);
    HopfieldRecall whole = operation;
    Recollection result;
    const ArrayPtr state = on_first_rank(*ranks_, {&whole.net, &whole.probe},
                                         [&](Backend& local) { return (result = local.recall(whole)).state; });
    return {state, ranks_->broadcast_value(result.passes), ranks_->broadcast_value(result.ending)};
  }

  void synchronize() override { ranks_->barrier(); }
  Accountant* accountant() override { return this; }
  Communicator* communicator() override { return ranks_.get(); }

 private:
  template <class Operation, class... Member>
  ArrayPtr gathered(ArrayPtr (Backend::*work)(const Operation&), Operation whole, Member... arrays) {
    return on_first_rank(*ranks_, {&(whole.*arrays)...}, [&](Backend& local) { return (local.*work)(whole); });
  }

  Account take() override { return {.gathered = ranks_->take_gathered()}; }
  void lay_out(const Layout& layout) override { layout_ = layout; }

  std::shared_ptr<Ranks> ranks_;
  cpu::Context machine_;
  Layout layout_;
};

}  // namespace
}  // namespace cnum::mpi

std::unique_ptr<cnum::Backend> cnum::make_mpi_backend(int threads) { return std::make_unique<mpi::Cluster>(threads); }
