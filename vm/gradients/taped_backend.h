// A back end that has another do the work, and records it on a tape.
#pragma once

#include "vm/gradients/runs.h"
#include "vm/gradients/tape.h"

namespace cnum::gradients {

// It joins no Maps and writes nothing in place. Reductions and layers are for their callers to record, as only those
// know where the numbers go and come from.
class TapedBackend final : public Backend {
 public:
  explicit TapedBackend(Backend& real) : Backend(nullptr), real_(real), tape_(real) {}

  Tape& tape() { return tape_; }

  ArrayPtr map(const Map& operation) override;
  ArrayPtr perform(const Operation& operation) override;
  ArrayPtr noise(const Noise& operation) override;
  std::unique_ptr<Run> start(const Gene& gene) override;
  std::unique_ptr<Run> start(const Dynamics& dynamics) override;

  std::string_view name() const override { return real_.name(); }
  std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) override {
    return real_.allocate(shape, precision);
  }
  double reduce(const Map& cells, Reduction reduction) override { return real_.reduce(cells, reduction); }
  std::unique_ptr<Layer> prepare(const Convolution& operation) override { return real_.prepare(operation); }
  Recollection recall(const HopfieldRecall& operation) override { return real_.recall(operation); }
  void synchronize() override { real_.synchronize(); }
  std::size_t memory_bytes() const override { return real_.memory_bytes(); }
  Accountant& accountant() override { return real_.accountant(); }
  Communicator& communicator() override { return real_.communicator(); }
  Backend& local() override { return real_.local(); }
  ArrayPtr on_host(const ArraySlots& arrays, const std::function<ArrayPtr(Backend&)>& work) override {
    return real_.on_host(arrays, work);
  }

 private:
  Backend& real_;
  Tape tape_;
  RunAdjoints runs_;
};

}  // namespace cnum::gradients
