#pragma once

#include <memory>
#include <utility>

#include "backends/interface/backend.h"
#include "backends/mpi/partition.h"
#include "backends/mpi/transport/transport.h"

namespace cnum::mpi {

// The Team, as the back end's own files see it. Arrays share it, and so may outlive the back end.
class Crew final : public Team, public std::enable_shared_from_this<Crew> {
 public:
  Crew(Transport& transport, std::unique_ptr<Backend> alone) : transport_(transport), alone_(std::move(alone)) {}

  int rank() const override { return transport_.rank; }
  int size() const override { return transport_.ranks; }
  Backend& alone() override { return *alone_; }
  Part part_of(const Array& array) const override;
  std::unique_ptr<SharedFile> open(const std::string& file, bool to_write) override {
    return transport_.open(file, to_write);
  }
  void meet() override;
  void fail(const std::string& message) override { first_failure(&message); }
  std::string tell(std::string text, int teller) override;
  void add_up(std::span<double> numbers) override;
  ArrayPtr split(const ArrayPtr& whole, int holder) override;
  ArrayPtr gather(const Array& array, bool everywhere) override;

  Partition partition(const Shape& shape) const { return Partition::of(shape, size(), transport_.rows); }
  Rect own_part(const Shape& shape) const { return partition(shape).part(rank()); }
  // Meets the others, for one call of the transport. Nothing may throw between the two.
  Transport& after_meeting();
  bool any(bool mine) { return after_meeting().least(mine ? 0 : 1) == 0; }

  void note_gathered() { has_gathered_ = true; }
  // Since the last call.
  bool take_gathered() { return std::exchange(has_gathered_, false); }

 private:
  // The message of the lowest rank that brings one.
  std::optional<std::string> first_failure(const std::string* mine);

  Transport& transport_;
  std::unique_ptr<Backend> alone_;
  bool has_gathered_ = false;
};

}  // namespace cnum::mpi
