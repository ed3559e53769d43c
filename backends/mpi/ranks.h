#pragma once

#include <memory>
#include <utility>

#include "backends/interface/backend.h"
#include "backends/mpi/partition.h"
#include "backends/mpi/transport/transport.h"

namespace cnum::mpi {

// The Communicator, as the back end's own files see it. Arrays share it, and so may outlive the back end.
class Ranks final : public Communicator, public std::enable_shared_from_this<Ranks> {
 public:
  Ranks(Transport& transport, std::shared_ptr<Backend> local) : transport_(transport), local_(std::move(local)) {}

  int rank() const override { return transport_.rank; }
  int size() const override { return transport_.ranks; }
  bool splits_arrays() const override { return true; }
  Part part_of(const Array& array) const override;
  void barrier() override;
  void fail(const std::string& message) override { first_failure(&message); }
  std::string broadcast(std::string text, int root) override;
  void all_reduce(std::span<double> numbers) override;
  ArrayPtr split(const ArrayPtr& whole, int holder) override;
  ArrayPtr gather(const ArrayPtr& array, bool everywhere) override;

  Backend& local() { return *local_; }
  Partition partition(const Shape& shape) const { return Partition::of(shape, size(), transport_.rows); }
  Rect own_part(const Shape& shape) const { return partition(shape).part(rank()); }
  // A barrier, and then one call of the transport. Nothing may throw between the two.
  Transport& after_barrier();
  bool any(bool mine) { return after_barrier().least(mine ? 0 : 1) == 0; }
  // Of one number from each rank, in their order.
  double fold(Reduction reduction, double mine);
  // For the report.
  void note_gathering() {
    accountant.account.gathered = true;
    accountant.account.done_by = local_->name();
  }

  Accountant accountant;

 private:
  // The message of the lowest rank that brings one.
  std::optional<std::string> first_failure(const std::string* mine);

  Transport& transport_;
  std::shared_ptr<Backend> local_;
};

}  // namespace cnum::mpi
