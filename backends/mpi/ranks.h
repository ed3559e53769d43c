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
  Ranks(Transport& transport, std::unique_ptr<Backend> local) : transport_(transport), local_(std::move(local)) {}

  int rank() const override { return transport_.rank; }
  int size() const override { return transport_.ranks; }
  Backend& local() override { return *local_; }
  Part part_of(const Array& array) const override;
  std::unique_ptr<SharedFile> open(const std::string& file, bool to_write) override {
    return transport_.open(file, to_write);
  }
  void barrier() override;
  void fail(const std::string& message) override { first_failure(&message); }
  std::string broadcast(std::string text, int root) override;
  void all_reduce(std::span<double> numbers) override;
  ArrayPtr split(const ArrayPtr& whole, int holder) override;
  ArrayPtr gather(const Array& array, bool everywhere) override;

  Partition partition(const Shape& shape) const { return Partition::of(shape, size(), transport_.rows); }
  Rect own_part(const Shape& shape) const { return partition(shape).part(rank()); }
  // A barrier, and then one call of the transport. Nothing may throw between the two.
  Transport& after_barrier();
  bool any(bool mine) { return after_barrier().least(mine ? 0 : 1) == 0; }

  void note_gathered() { has_gathered_ = true; }
  // Since the last call.
  bool take_gathered() { return std::exchange(has_gathered_, false); }

 private:
  // The message of the lowest rank that brings one.
  std::optional<std::string> first_failure(const std::string* mine);

  Transport& transport_;
  std::unique_ptr<Backend> local_;
  bool has_gathered_ = false;
};

}  // namespace cnum::mpi
