// The record of a round's work, which a backward pass goes through from its end.
//
// Arrays never change, so the tape knows them by their address, and holds them. It does not hold all of a long round:
// when a segment of it is full, only the arrays that somebody else still holds are kept, as checkpoints, and the
// backward pass makes the others again. Segments grow with the checkpoints, so memory grows as the root of the work.
#pragma once

#include <deque>
#include <unordered_map>

#include "vm/gradients/backward.h"

namespace cnum::gradients {

class Tape {
 public:
  // What a rule is given. Its arrays are as they were recorded.
  struct Operands {
    Arrays inputs;
    std::vector<Adjoint*> adjoints;
    Arrays outputs;
    Arrays seeds;  // Null for an output that the loss does not depend on.
  };

  // Neither holds an array itself.
  using Redo = std::function<Arrays(const Arrays& inputs)>;
  using Pull = std::function<void(Backward&, const Operands&)>;

  explicit Tape(Backend& backend) : backend_(backend) { clear(); }

  // The real one.
  Backend& backend() const { return backend_; }
  // All that was recorded so far becomes constant.
  void clear();

  // Whether it has a slope by an unknown.
  bool varies(Variable variable) const { return variable - first_variable_ < variables_; }
  bool varies(const ArrayPtr& array) const;
  bool varies(const Map& map) const;

  // Gives the first of so many.
  Variable new_variables(Index count);
  // A copy of the array, whose slope is wanted.
  ArrayPtr new_unknown(const ArrayPtr& array);

  // Any array may be null. Without `pull` the outputs do not vary, and without `redo` they are always kept. An output
  // that is known already stays what it was.
  void record(const Arrays& inputs, const Arrays& outputs, Redo redo, Pull pull);
  // Of work that gives variables. Its rule is always called, and must look whether they have slopes.
  void record_numbers(const Arrays& inputs, Pull pull);

  // Uses the record up. Only the unknowns have slopes afterwards.
  Backward pull_back(Variable loss);
  // Null if the loss does not depend on it.
  ArrayPtr slope_of(const ArrayPtr& unknown) const { return find(unknown)->adjoint.sum; }

 private:
  struct Slot {
    ArrayPtr value;  // Null while it is dropped.
    Adjoint adjoint;
    bool varies = false;
  };
  using SlotPtr = std::shared_ptr<Slot>;

  struct Entry {
    std::vector<SlotPtr> inputs;
    std::vector<SlotPtr> outputs;
    Redo redo;
    Pull pull;

    bool is_needed() const;
  };

  SlotPtr find(const ArrayPtr& array) const;
  SlotPtr add_slot(const ArrayPtr& array, bool varies);
  std::vector<SlotPtr> slots_of(const Arrays& inputs);
  void drop_unneeded();
  void end_segment();
  static Arrays values_of(const std::vector<SlotPtr>& slots);

  Backend& backend_;
  Variable first_variable_ = 0;
  std::size_t variables_ = 0;
  std::unordered_map<const Array*, std::weak_ptr<Slot>> slots_;
  std::vector<SlotPtr> unknowns_;
  std::vector<std::vector<Entry>> segments_;  // The last is being written.
  std::size_t segment_bytes_ = 0;
  std::size_t checkpoint_bytes_ = 0;
};

}  // namespace cnum::gradients
