// Arithmetic on values. Numbers are computed at once. Work on images is only noted, as MiniVM nodes, until a result
// is stored or summed, so an expression of any length reaches the back end as one pass. Registers have no declared
// types, and this is also how one piece of bytecode serves numbers, images and the equations of a network.
// tracer_draws.cpp has what concerns random numbers, tracer_equations.cpp networks, and tracer_slopes.cpp gradients.
#pragma once

#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "backends/interface/backend.h"
#include "backends/ir/minivm_builder.h"
#include "vm/gradients/taped_backend.h"
#include "vm/numerics/network.h"
#include "vm/values/boundary_options.h"
#include "vm/values/value.h"

namespace cnum {

class Tracer {
 public:
  // One use of random(), normal() or noise().
  struct Draw {
    enum class Kind : std::uint8_t { uniform, normal, white_noise };

    Kind kind = Kind::uniform;
    std::uint64_t key = 0;
  };

  // A statement that draws calls `next_key` once, unless it has a seed.
  Tracer(Backend& backend, Precision precision, std::function<std::uint64_t()> next_key = {})
      : backend_(backend), precision_(precision), next_key_(std::move(next_key)) {}

  Backend& backend() const { return taped_ != nullptr ? *taped_ : backend_; }

  // From now on all work is recorded there, unless that is null. Gives the one before.
  gradients::TapedBackend* record_on(gradients::TapedBackend* taped) { return std::exchange(taped_, taped); }
  // Null unless work is recorded.
  gradients::Tape* tape() const { return taped_ != nullptr ? &taped_->tape() : nullptr; }
  // Whether it has a slope by an unknown of the fit under way.
  bool varies(const Value& value) const;
  // That of a number that varies; else 0.
  Variable variable_of(const Value& value) const;
  // Throws Error if it varies.
  void refuse_slope(const Value& value, std::string_view what) const;

  // Forgets all that is pending. `size` serves an expression that has none of its own, such as row() + col().
  void begin_statement(const std::optional<Shape>& size);
  // Holds for whatever is computed from now until the next statement.
  void set_boundary(const BoundaryOptions& boundary) { boundary_ = boundary; }
  const BoundaryOptions& boundary() const { return boundary_; }
  // Likewise for what is drawn.
  void set_key(std::uint64_t key) { key_ = key; }

  Value apply(minivm::Opcode opcode, std::span<const Value> operands);
  Value apply(minivm::Opcode opcode, std::initializer_list<Value> operands) {
    return apply(opcode, {operands.begin(), operands.size()});
  }
  Value coordinate(minivm::Opcode row_or_col);
  Value neighbour(const Value& value, int down, int right);
  Value stencil(const Matrix& weights, const Value& value);
  // An image that is the value inside, and has the boundary around it.
  Value bounded(const Value& value);

  Value draw(Draw::Kind kind);
  // A value that is made of random() and numbers alone becomes one number. Any other stays.
  void draw_once(Value& value) {
    if (!draws_.empty()) draw_if_shapeless(value);
  }
  bool has_default_size() const { return default_size_.has_value(); }
  // So that a rehearsal can draw for several channels.
  void share_arrays_of(const Tracer& other) { channel_numbers_ = other.channel_numbers_; }
  // `a[]`: a stand-in for the neighbour, which stencil_of_marks() replaces with each tap's in turn.
  Value mark(const Value& value);
  Value stencil_of_marks(const Matrix& weights, const Value& value);
  // An image of that size, from a number or an image that fits it.
  Value sized(const Value& value, const Shape& shape);
  // A truth becomes +1 or -1; anything else stays.
  Value signed_truth(const Value& value);

  // A pending value that has no shape reads no array, so its program can be kept past the statement.
  struct Detached {
    minivm::Program program;
    std::vector<Draw> draws;  // Its inputs.
  };
  Detached detach(const Pending& shapeless) const;
  Value attach(const Detached& detached);

  // What image() would ask of the back end.
  Map map_of(const Value& value);

  // These run the back end.
  Value computed(Value value);
  Image image(const Value& value);
  // Of a pending value. Its cells may be left until they are asked for; see deferred.h.
  Image deferred(const Value& value);
  Number reduce(const Value& value, Reduction reduction);
  Matrix matrix(const Value& value);
  Number cell(const Value& value, const Region& place);

  Shape shape(const Value& value) const;
  // For a value that is about to fill a cell as it is. Throws Error if it is a count that the cell cannot hold.
  void check_count(const Value& value) const;

  // The state of a network, for its equations to be traced with.
  Value layer(const std::optional<Shape>& shape);

  // Its own boundary= takes the place of all sides of the statement.
  void set_boundary_of(const Value& layer, std::size_t option, const Boundary& boundary);
  void set_start_time(double start) { start_time_ = start; }
  Value time();
  Value delayed(const Value& value, double lag);

  struct Equations {
    minivm::Program program;
    Arrays inputs;  // The first ones are the layers and then the delays, and are left for the caller to fill.
    Boundary boundary;
    std::shared_ptr<const numerics::Timing> timing;
  };
  Equations equations(std::span<const Value> rates, std::span<const Value> layers, const Shape& shape);
  // Of a gene's output; nothing if it reads more than `layer` and numbers.
  std::optional<minivm::Program> function_of(const Value& result, const Value& layer);

 private:
  Pending pending(const Value& value);
  minivm::NodeId new_input(ArrayPtr array);
  int input_of(const Value& stand_in) { return builder_.node(pending(stand_in).node).index; }
  ArrayPtr upload(const Matrix& matrix);
  // Of a cell function of numbers.
  Variable variable_for(minivm::Opcode opcode, std::span<const Value> operands, double result);
  // Repeats an input's channels until it has one, or all those of the shape.
  ArrayPtr broadcast(const ArrayPtr& input, const Shape& shape) const;
  void check_coordinates(const minivm::Graph& graph, const Shape& shape) const;
  Map within_sides(Map map, const Sides& sides);

  minivm::NodeId node_of(const Draw& draw);
  void draw_if_shapeless(Value& value);
  // Puts a hash of each cell's place where the program has a draw. The keys of white noise go to `forcing`.
  void resolve_draws(minivm::Program& program, const Shape& shape, numerics::Forcing* forcing = nullptr);
  int channel_input(const Shape& shape);

  void judge_noise(const minivm::Graph& rates, numerics::Forcing& forcing) const;
  // Makes a parameter of each largest part of the program that depends on time alone.
  void resolve_time(minivm::Program& program, numerics::Forcing& forcing) const;
  // Numbers the program's inputs from 0: first `leading`, then the others that it reads.
  std::vector<ArrayPtr> gather_inputs(minivm::Program& program, std::vector<int> leading = {}) const;

  Backend& backend_;
  gradients::TapedBackend* taped_ = nullptr;
  Precision precision_;
  std::function<std::uint64_t()> next_key_;
  ArrayPtr channel_numbers_;  // Of the last shape with several channels that was drawn for.

  // The rest is of one statement. A null input stands in for a mark, or for what one of the maps below says.
  minivm::Builder builder_;
  std::vector<ArrayPtr> inputs_;
  std::vector<std::pair<minivm::NodeId, minivm::NodeId>> marks_;  // The stand-in, and whose neighbour it is.
  std::map<int, Draw> draws_;
  std::map<int, BoundaryOptions> layers_;
  std::map<int, numerics::Delay> delays_;  // Each names its layer by that one's input.
  std::optional<int> time_;
  std::optional<std::uint64_t> key_;
  double start_time_ = 0;
  BoundaryOptions boundary_;
  std::optional<Shape> default_size_;
};

}  // namespace cnum
