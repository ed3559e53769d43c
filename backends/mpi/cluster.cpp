#include "backends/mpi/cluster.h"

#include "backends/base/error.h"
#include "backends/base/module.h"
#include "backends/mpi/maps.h"
#include "backends/mpi/products.h"
#include "backends/mpi/split_array.h"
#include "backends/mpi/stepping.h"

namespace cnum::mpi {
namespace {

class Cluster final : public Backend {
 public:
  Cluster(std::string_view name, std::shared_ptr<Backend> local, Transport& transport)
      : Backend(std::move(local)), name_(name), ranks_(std::make_shared<Ranks>(transport, host_)) {}

  std::string_view name() const override { return name_; }

  std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) override {
    return SplitArray::allocated(*ranks_, shape, precision);
  }

  ArrayPtr map(const Map& operation) override { return mpi::map(*ranks_, operation); }
  double reduce(const Map& cells, Reduction reduction) override { return mpi::reduce(*ranks_, cells, reduction); }
  ArrayPtr noise(const Noise& operation) override { return mpi::noise(*ranks_, operation); }
  Plan plan(StepPtr step) override { return plan_rounds(*this, *ranks_, std::move(step)); }

  ArrayPtr perform(const Operation& operation) override {
    const ArrayPtr result = std::visit([&](const auto& own) { return distributed(own); }, operation);
    return result ? result : Backend::perform(operation);
  }

  Recollection recall(const HopfieldRecall& operation) override {
    const bool is_synchronous = operation.mode == HopfieldRecall::Mode::synchronous;
    return is_synchronous ? mpi::recall(*this, *ranks_, operation) : Backend::recall(operation);
  }

  // The root does the work, on whole arrays.
  ArrayPtr on_host(const ArraySlots& arrays, const std::function<ArrayPtr(Backend&)>& work) override {
    std::map<ArrayPtr, ArrayPtr> wholes;
    for (ArrayPtr* array : arrays) {
      const auto [whole, is_new] = wholes.try_emplace(*array);
      if (is_new) whole->second = ranks_->gather(*array, false);
      *array = whole->second;
    }
    return ranks_->split(ranks_->is_root() ? work(*host_) : nullptr, 0);
  }

  void synchronize() override {
    host_->synchronize();
    ranks_->barrier();
  }
  Accountant& accountant() override { return ranks_->accountant; }
  Communicator& communicator() override { return *ranks_; }
  Backend& local() override { return *host_; }

 private:
  // Null where there is nothing better than the default.
  ArrayPtr distributed(const auto& /*operation*/) { return nullptr; }
  ArrayPtr distributed(const Rearrangement& operation) { return rearrange_channels(*ranks_, operation); }
  ArrayPtr distributed(const Product& operation) { return multiply(*ranks_, operation, accountant().layout.map); }
  ArrayPtr distributed(WeightGradient whole) {
    return on_host(whole.arrays(), [&](Backend& host) { return host.perform(whole); });
  }
  ArrayPtr distributed(const HopfieldTraining& operation) {
    if (operation.rule == HopfieldTraining::Rule::hebb) return operation.patterns;
    HopfieldTraining whole = operation;
    return on_host(whole.arrays(), [&](Backend& host) { return host.perform(whole); });
  }

  std::string_view name_;
  std::shared_ptr<Ranks> ranks_;
};

}  // namespace
}  // namespace cnum::mpi

cnum::mpi::Transport& cnum::open_transport() { return *CNUM_IN_MODULE("cnum_transport", cnum_transport)(); }

std::unique_ptr<cnum::Backend> cnum::make_mpi_backend(std::string_view name, const LocalMaker& make_local,
                                                      mpi::Transport& transport) {
  mpi::Ranks meeting(transport, nullptr);
  std::shared_ptr<Backend> local;
  try {
    local = make_local(transport.local_rank);
  } catch (const std::exception& error) {
    meeting.fail("cnum: error: on rank " + std::to_string(transport.rank) + ", " + error.what());
    throw;
  }
  meeting.barrier();
  return std::make_unique<mpi::Cluster>(name, std::move(local), transport);
}
