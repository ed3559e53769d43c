// Arithmetic on values. Numbers are computed at once. Work on images is only noted, as MiniVM nodes, until a result
// is stored or summed, so an expression of any length reaches the back end as one pass. Registers have no declared
// types, and this is also how one piece of bytecode serves numbers, images and the equations of a network.
#pragma once

#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "backends/interface/backend.h"
#include "backends/ir/minivm_builder.h"
#include "vm/values/value.h"

namespace cnum {

class Tracer {
 public:
  Tracer(Backend& backend, Precision precision) : backend_(backend), precision_(precision) {}

  Backend& backend() const { return backend_; }

  // Forgets all that is pending. `size` serves an expression that has none of its own, such as row() + col().
  void begin_statement(const std::optional<Shape>& size);
  // Holds for whatever is computed from now until the next statement.
  void set_boundary(const Boundary& boundary) { boundary_ = boundary; }

  Value apply(minivm::Opcode opcode, std::span<const Value> operands);
  Value apply(minivm::Opcode opcode, std::initializer_list<Value> operands) {
    return apply(opcode, {operands.begin(), operands.size()});
  }
  Value coordinate(minivm::Opcode row_or_col);
  Value neighbour(const Value& value, int down, int right);
  Value stencil(const Taps& taps, const Value& value);
  // `a[]`: a stand-in for the neighbour, which stencil_of_marks() replaces with each tap's in turn.
  Value mark(const Value& value);
  Value stencil_of_marks(const Taps& taps, const Value& value);
  // An image of that size, from a number or an image that fits it.
  Value sized(const Value& value, const Shape& shape);
  // A truth becomes +1 or -1; anything else stays.
  Value signed_truth(const Value& value);

  // A pending value that has no shape reads no array, so its program can be kept past the statement.
  minivm::Program detach(const Pending& shapeless) const { return builder_.extract(shapeless.node); }
  Value attach(const minivm::Program& detached) { return Pending{builder_.splice(detached, {})}; }

  // What image() would ask of the back end.
  Map map_of(const Value& value);

  // These run the back end.
  Value computed(Value value);
  Image image(const Value& value);
  // Of a pending value. Its cells may be left until they are asked for; see deferred.h.
  Image deferred(const Value& value);
  Number reduce(const Value& value, Reduction reduction);
  Matrix matrix(const Value& value);

  Shape shape(const Value& value) const;
  // For a value that is about to fill a cell as it is. Throws Error if it is a count that the cell cannot hold.
  void check_count(const Value& value) const;

  // The state of a network, for its equations to be traced with.
  Value layer(const std::optional<Shape>& shape);

  struct Equations {
    minivm::Program program;
    std::vector<ArrayPtr> inputs;  // The first ones are the layers, and are left for the caller to fill.
  };
  Equations equations(std::span<const Value> results, std::span<const Value> layers);

 private:
  Pending pending(const Value& value);
  minivm::NodeId new_input(ArrayPtr array);
  ArrayPtr upload(const Matrix& matrix);
  // Numbers the program's inputs from 0: first `leading`, then the others that it reads.
  std::vector<ArrayPtr> gather_inputs(minivm::Program& program, std::vector<int> leading = {}) const;

  Backend& backend_;
  Precision precision_;
  minivm::Builder builder_;
  std::vector<ArrayPtr> inputs_;                                  // Null for layers and marks.
  std::vector<std::pair<minivm::NodeId, minivm::NodeId>> marks_;  // The stand-in, and whose neighbour it is.
  // Of a network whose layers are all numbers. Its row() and col() are checked when those get their size.
  std::optional<minivm::Graph> unsized_equations_;
  Boundary boundary_;
  std::optional<Shape> default_size_;
};

}  // namespace cnum
