#include "vm/values/tracer.h"

#include <algorithm>
#include <cmath>

#include "backends/base/error.h"
#include "backends/base/exact.h"
#include "backends/interface/windows.h"
#include "backends/ir/passes/sides.h"
#include "vm/gradients/numbers.h"
#include "vm/values/deferred.h"

namespace cnum {
namespace {

using minivm::NodeId;
using minivm::Opcode;

// Texts can be compared and chosen between; they have no other arithmetic.
std::optional<Value> apply_to_text(Opcode opcode, std::span<const Value> operands) {
  const auto text = [&](std::size_t i) { return std::get_if<Text>(&operands[i]); };
  if ((opcode == Opcode::equal || opcode == Opcode::not_equal) && text(0) != nullptr && text(1) != nullptr) {
    const bool holds = (text(0)->text == text(1)->text) == (opcode == Opcode::equal);
    return Number{holds ? 1.0 : 0.0, true};
  }
  if (opcode == Opcode::select && number_in(operands[0]) && (text(1) != nullptr || text(2) != nullptr)) {
    return operands[condition_of(operands[0]) ? 1 : 2];
  }
  return std::nullopt;
}

// A choice among truths is one too.
bool gives_truth(Opcode opcode, std::span<const Value> operands) {
  if (opcode == Opcode::select) return std::ranges::all_of(operands.subspan(1), is_truth);
  if (opcode == Opcode::min || opcode == Opcode::max || opcode == Opcode::clamp)
    return std::ranges::all_of(operands, is_truth);
  return minivm::cell_function(opcode).gives_truth;
}

bool is_count(const Value& value) {
  const auto* number = std::get_if<Number>(&value);
  return number != nullptr && number->counts;
}

}  // namespace

void Tracer::begin_statement(const std::optional<Shape>& size) {
  builder_ = {};
  inputs_.clear();
  marks_.clear();
  draws_.clear();
  layers_.clear();
  delays_.clear();
  time_.reset();
  key_.reset();
  boundary_ = {};
  default_size_ = size && size->height > 0 ? size : std::nullopt;
}

void Tracer::check_coordinates(const minivm::Graph& graph, const Shape& shape) const {
  if (std::max(shape.height, shape.width) <= exact_limit(precision_)) return;
  if (graph.uses(Opcode::row)) check_places(precision_, shape.height, "rows");
  if (graph.uses(Opcode::col)) check_places(precision_, shape.width, "columns");
}

NodeId Tracer::new_input(ArrayPtr array) {
  inputs_.push_back(std::move(array));
  return builder_.input(static_cast<int>(inputs_.size()) - 1);
}

ArrayPtr Tracer::upload(const Matrix& matrix) {
  check_has_rows({matrix.height, matrix.width});
  const std::shared_ptr<Array> array = backend().allocate({matrix.height, matrix.width}, precision_);
  write_cells(*array, whole_channel(array->shape(), 0), matrix.entries);
  if (taped_ != nullptr) record_upload(*tape(), array, matrix.first_variable);
  backend().accountant().note_literal(array);
  return array;
}

Pending Tracer::pending(const Value& value) {
  if (const auto* already = std::get_if<Pending>(&value)) return *already;
  if (const std::optional<double> number = number_in(value))
    return {builder_.number(*number, variable_of(value)), {}, is_truth(value), false, varies(value)};
  if (!is_image(value)) throw Error("expected a number or an image, but found " + describe(value));
  const auto* held = std::get_if<Image>(&value);
  const auto [array, truth] = held != nullptr ? *held : image(value);
  const auto known = std::ranges::find(inputs_, array);
  const NodeId node =
      known != inputs_.end() ? builder_.input(static_cast<int>(known - inputs_.begin())) : new_input(array);
  return {node, array->shape(), truth, false, taped_ != nullptr && tape()->varies(array)};
}

Value Tracer::apply(Opcode opcode, std::span<const Value> operands) {
  const bool truth = gives_truth(opcode, operands);
  std::array<double, 3> numbers{};
  std::size_t count = 0;
  for (; count < operands.size(); ++count) {
    const std::optional<double> number = number_in(operands[count]);
    if (!number) break;
    numbers[count] = *number;
  }
  if (count == operands.size()) {
    const double result = minivm::apply(opcode, numbers[0], numbers[1], numbers[2]);
    const bool tallies = (opcode == Opcode::add || opcode == Opcode::subtract) &&
                         std::ranges::any_of(operands, is_count) && std::isfinite(result) &&
                         result == std::floor(result);
    return Number{.value = result,
                  .truth = truth,
                  .counts = tallies,
                  .variable = taped_ != nullptr ? variable_for(opcode, operands, result) : 0};
  }
  if (std::optional<Value> result = apply_to_text(opcode, operands)) return *std::move(result);

  Pending result{.truth = truth};
  std::array<NodeId, 3> nodes{};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (opcode == Opcode::select && i > 0) check_count(operands[i]);
    const Pending operand = pending(operands[i]);
    nodes[i] = operand.node;
    result.shape = broadcast_shape(result.shape, operand.shape);
    result.evolving |= operand.evolving;
    result.varies |= operand.varies && terms::has_slope(opcode, static_cast<int>(i));
  }
  result.node = builder_.apply(opcode, nodes[0], nodes[1], nodes[2]);
  return result;
}

Value Tracer::coordinate(Opcode row_or_col) { return Pending{builder_.apply(row_or_col)}; }

Value Tracer::neighbour(const Value& value, int down, int right) {
  if (number_in(value)) return value;
  Pending result = pending(value);
  result.node = builder_.neighbour(result.node, down, right);
  // A truth stays one, so what comes in from outside must be 1 or 0 too.
  const auto is_grey = [](const std::optional<Boundary>& side) { return side && side->value != 0 && side->value != 1; };
  if (result.truth && std::ranges::any_of(boundary_.given, is_grey)) return apply(Opcode::greater, {result, Number{0}});
  return result;
}

Value Tracer::stencil(const Matrix& weights, const Value& value) {
  if (number_in(value)) return stencil_of_marks(weights, value);
  Pending result = pending(value);
  const Variable first = weights.first_variable;
  result.node = builder_.stencil(result.node, first != 0 ? all_taps_of(weights) : taps_of(weights), first);
  result.truth = false;
  result.varies |= first != 0;
  return result;
}

Value Tracer::bounded(const Value& value) {
  Pending result = pending(value);
  result.node = builder_.apply(Opcode::bounded, result.node);
  return result;
}

Value Tracer::mark(const Value& value) {
  if (number_in(value)) return value;
  Pending result = pending(value);
  const NodeId stand_in = new_input(nullptr);
  marks_.emplace_back(stand_in, std::exchange(result.node, stand_in));
  return result;
}

Value Tracer::stencil_of_marks(const Matrix& weights, const Value& value) {
  std::optional<Value> sum;
  for (Variable variable = weights.first_variable;
       const Tap& tap : variable != 0 ? all_taps_of(weights) : taps_of(weights)) {
    Value term = number_in(value) ? value : pending(value);
    if (auto* cells = std::get_if<Pending>(&term)) {
      cells->truth = false;
      cells->node = builder_.substitute(cells->node, [&](NodeId node) -> std::optional<NodeId> {
        const auto mark = std::ranges::lower_bound(marks_, std::pair(node, 0));
        if (mark == marks_.end() || mark->first != node) return std::nullopt;
        return builder_.neighbour(mark->second, tap.down, tap.right);
      });
    }
    if (tap.weight != 1 || variable != 0 || number_in(term))
      term = apply(Opcode::multiply, {Number{.value = tap.weight, .variable = variable != 0 ? variable++ : 0}, term});
    sum = sum ? apply(Opcode::add, {*sum, term}) : term;
  }
  if (sum || number_in(value)) return sum.value_or(Number{0});
  return Pending{builder_.constant(0), shape_of(value), false, pending(value).evolving};
}

Value Tracer::sized(const Value& value, const Shape& shape) {
  if (shape_of(value) == shape) return value;
  check_count(value);
  Pending result = pending(value);
  result.shape = broadcast_shape(result.shape, shape);
  return result;
}

Value Tracer::signed_truth(const Value& value) { return is_truth(value) ? apply(Opcode::bipolar, {value}) : value; }

Shape Tracer::shape(const Value& value) const {
  if (!is_image(value)) throw Error("expected an image, but found " + describe(value));
  if (const std::optional<Shape> own = shape_of(value)) return *own;
  if (!default_size_) {
    throw Error(fmt::format("nothing here gives {} a size; first make the destination with NEW, or add 0 * an image",
                            draws_.empty() ? "row() and col()" : "the random numbers"));
  }
  return *default_size_;
}

void Tracer::check_count(const Value& value) const {
  if (is_count(value)) check_exact(precision_, std::get<Number>(value).value, "the count");
}

std::vector<ArrayPtr> Tracer::gather_inputs(minivm::Program& program, std::vector<int> leading) const {
  std::vector<ArrayPtr> arrays;
  for (const int index : renumber_inputs(program, std::move(leading))) arrays.push_back(inputs_[index]);
  return arrays;
}

ArrayPtr Tracer::broadcast(const ArrayPtr& input, const Shape& shape) const {
  if (!input || input->shape().channels == 1 || input->shape().channels == shape.channels) return input;
  const Index plane = shape.plane_cells();
  const Walk from{0, input->shape().filters > 1 ? std::vector<Index>{plane, 0, 1} : std::vector<Index>{0, plane, 1}};
  const Walk to{0, {shape.depth() * plane, plane, 1}};
  return backend().perform(
      Rearrangement{shape, input->precision(), {{realised(input), {shape.images(), shape.depth(), plane}, from, to}}});
}

Map Tracer::map_of(const Value& value) {
  const Pending cells = pending(value);
  if (cells.evolving) throw Error("what evolves can be read only cell by cell, not as a whole image");
  Map map{shape(value), precision_, builder_.extract(cells.node)};
  check_has_rows(map.shape);
  resolve_draws(map.program, map.shape);
  map.inputs = gather_inputs(map.program);
  for (ArrayPtr& input : map.inputs) input = broadcast(input, map.shape);
  if (!map.program.stencils.empty()) map = within_sides(std::move(map), boundary_.sides());
  check_coordinates(map.program, map.shape);
  return with_inputs_realised(std::move(map));
}

// Choices by place can join a fused loop, but cost for each tap.
Map Tracer::within_sides(Map map, const Sides& sides) {
  constexpr int kMostReachByChoices = 3;
  map.boundary = sides.are_alike() ? sides.of.front() : ir::base_of({&sides, 1});
  if (sides.are_alike()) return map;
  if (reach_of(map.program).widest() <= kMostReachByChoices || map.program.uses(Opcode::bounded)) {
    static_cast<minivm::Graph&>(map.program) =
        ir::with_sides(map.program, {map.shape, map.boundary, sides, {}, false}, map.program.parameters);
    return map;
  }
  check_coordinates(map.program, map.shape);
  for (ArrayPtr& input : map.inputs) input = realised(input);
  return {map.shape, map.precision, minivm::unary(Opcode::input), {map_through_windows(backend(), map, sides)}};
}

Value Tracer::computed(Value value) {
  if (std::holds_alternative<Pending>(value) || std::holds_alternative<Image>(value)) return image(value);
  return value;
}

Image Tracer::deferred(const Value& value) { return {deferred_map(backend(), map_of(value)), is_truth(value)}; }

Image Tracer::image(const Value& value) {
  if (const auto* already = std::get_if<Image>(&value)) return {realised(already->array), already->truth};
  if (const auto* matrix = std::get_if<MatrixPtr>(&value)) return {upload(**matrix)};
  return {backend().map(map_of(value)), is_truth(value)};
}

Number Tracer::reduce(const Value& value, Reduction reduction) {
  const bool truth = reduction != Reduction::sum && is_truth(value);
  if (const std::optional<double> number = number_in(value))
    return {.value = *number, .truth = truth, .variable = variable_of(value)};
  const Map cells = map_of(value);
  const double result = backend().reduce(cells, reduction);
  return {.value = result,
          .truth = truth,
          .single = reduction != Reduction::sum && precision_ == Precision::f32,
          .counts = reduction == Reduction::sum && is_truth(value),
          .variable = taped_ != nullptr ? record_reduction(*tape(), cells, reduction, result) : 0};
}

Matrix Tracer::matrix(const Value& value) {
  check_has_rows(shape_of(value).value_or(Shape()));
  if (const auto* literal = std::get_if<MatrixPtr>(&value)) {
    Matrix copy = **literal;
    if (!varies(value)) copy.first_variable = 0;
    return copy;
  }
  if (const std::optional<double> number = number_in(value)) return {1, 1, {*number}, variable_of(value)};
  const Shape size = shape(value);
  if (size.channels != 1) throw Error("a matrix has one channel, but this is " + describe(value));
  const ArrayPtr array = image(value).array;
  const Region all = whole_channel(size, 0);
  return {size.height, size.width, read_cells(*array, all), taped_ != nullptr ? record_cells(*tape(), array, all) : 0};
}

Number Tracer::cell(const Value& value, const Region& place) {
  if (const auto* matrix = std::get_if<MatrixPtr>(&value))
    return entry_of(**matrix, place.row * (*matrix)->width + place.col);
  const auto [array, truth] = image(value);
  return {.value = read_cells(*array, place).front(),
          .truth = truth,
          .single = array->precision() == Precision::f32,
          .variable = taped_ != nullptr ? record_cells(*tape(), array, place) : 0};
}

}  // namespace cnum
