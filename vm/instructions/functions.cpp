#include "vm/instructions/functions.h"

#include <fmt/format.h>

#include <limits>

#include "backends/base/error.h"
#include "vm/instructions/instruction.h"
#include "vm/values/names.h"

namespace cnum {
namespace {

using minivm::Opcode;
using Operands = std::span<const Value>;

constexpr int kAnyCount = std::numeric_limits<int>::max();

template <Reduction reduction>
Value reduce(Tracer& tracer, Operands operands) {
  return tracer.reduce(operands[0], reduction);
}

template <Reduction reduction>
Value reduce_truth(Tracer& tracer, Operands operands) {
  return tracer.reduce(tracer.apply(Opcode::greater, {operands[0], Number{0}}), reduction);
}

Value mean(Tracer& tracer, Operands operands) {
  const Index cells = is_image(operands[0]) ? tracer.shape(operands[0]).cells() : 1;
  return Number{tracer.reduce(operands[0], Reduction::sum).value / static_cast<double>(cells)};
}

template <Index Shape::*side>
Value size(Tracer& tracer, Operands operands) {
  return Number{static_cast<double>(tracer.shape(operands[0]).*side)};
}

template <Opcode opcode>
Value coordinate(Tracer& tracer, Operands /*operands*/) {
  return tracer.coordinate(opcode);
}

Value stencil(Tracer& tracer, Operands operands) {
  return tracer.stencil(stencil_taps(operands[0], tracer), operands[1]);
}

Value at(Tracer& tracer, Operands operands) {
  const Shape shape = tracer.shape(operands[0]);
  check_has_rows(shape);
  if (shape.channels > 1 && operands.size() < 4) {
    throw Error(fmt::format("an image of {} needs a channel too: at(a, row, col, channel)", to_string(shape)));
  }
  const auto place = [&](std::size_t operand, std::string_view name, Index count) -> Index {
    if (operand >= operands.size()) return 0;
    check_value({.name = name, .type = Type::whole, .range = {0, static_cast<double>(count - 1)}}, operands[operand]);
    return static_cast<Index>(*number_in(operands[operand]));
  };
  const Region cell{place(3, "the channel", shape.channels), place(1, "the row", shape.height),
                    place(2, "the column", shape.width)};
  if (const auto* matrix = std::get_if<MatrixPtr>(&operands[0])) {
    return Number{(*matrix)->entries[cell.row * shape.width + cell.col]};
  }
  const Image image = tracer.image(operands[0]);
  return Number{read_cells(*image.array, cell).front(), image.truth, image.array->precision() == Precision::f32};
}

Value machine_seconds(Tracer& tracer, Operands /*operands*/) {
  return Number{tracer.backend().accountant().machine_seconds()};
}

Function cellwise(Opcode opcode, std::string_view operands, std::string_view summary, int most_operands = 0) {
  const minivm::CellFunction& function = minivm::cell_function(opcode);
  return {function.spelling, operands, summary, function.operands, std::max(function.operands, most_operands), opcode};
}

Function whole_image(std::string_view name, std::string_view summary, Value (*evaluate)(Tracer&, Operands)) {
  return {.name = name, .operands = "a", .summary = summary, .evaluate = evaluate};
}

}  // namespace

const std::vector<Function>& functions() {
  static const std::vector<Function> all{
      cellwise(Opcode::abs, "a", "The absolute value."),
      cellwise(Opcode::min, "a, b, ...", "The least, cell by cell.", kAnyCount),
      cellwise(Opcode::max, "a, b, ...", "The greatest, cell by cell.", kAnyCount),
      cellwise(Opcode::clamp, "a, low, high", "a, kept from low to high."),
      cellwise(Opcode::sat, "a", "clamp(a, -1, 1), the standard output function."),
      cellwise(Opcode::sign, "a", "-1, 0 or +1."),
      cellwise(Opcode::sqrt, "a", "The square root."),
      cellwise(Opcode::exp, "a", "e to the power a."),
      cellwise(Opcode::log, "a", "The natural logarithm."),
      cellwise(Opcode::tanh, "a", "The hyperbolic tangent."),
      cellwise(Opcode::sigmoid, "a", "1 / (1 + exp(-a))."),
      cellwise(Opcode::sin, "a", "The sine of a radians."),
      cellwise(Opcode::cos, "a", "The cosine of a radians."),
      cellwise(Opcode::floor, "a", "The whole number at or below."),
      cellwise(Opcode::round, "a", "The nearest whole number; halves go away from 0."),
      cellwise(Opcode::bipolar, "a", "+1 where a is true, else -1."),
      {"row", "", "Each cell's row, from 0.", 0, 0, {}, coordinate<Opcode::row>},
      {"col", "", "Each cell's column, from 0.", 0, 0, {}, coordinate<Opcode::col>},
      {"stencil",
       "M, e",
       "The sum of each weight of M times e at that neighbour; or, if e holds a[], times e with that neighbour of a.",
       2,
       2,
       {},
       stencil},
      whole_image("sum", "The sum of all cells.", reduce<Reduction::sum>),
      whole_image("mean", "The mean of all cells.", mean),
      whole_image("minval", "The least cell.", reduce<Reduction::min>),
      whole_image("maxval", "The greatest cell.", reduce<Reduction::max>),
      whole_image("count", "How many cells are true.", reduce_truth<Reduction::sum>),
      whole_image("any", "Whether some cell is true.", reduce_truth<Reduction::max>),
      whole_image("all", "Whether every cell is true.", reduce_truth<Reduction::min>),
      whole_image("height", "The number of rows.", size<&Shape::height>),
      whole_image("width", "The number of columns.", size<&Shape::width>),
      whole_image("channels", "The number of channels.", size<&Shape::channels>),
      {"at", "a, row, col[, channel]", "One cell; all three count from 0.", 3, 4, {}, at},
      {"machineSeconds",
       "",
       "The time that the run has taken so far on the machine of -b sim; else 0.",
       0,
       0,
       {},
       machine_seconds},
  };
  return all;
}

const Function* find_function(std::string_view name) {
  for (const Function& function : functions()) {
    if (same_in_any_case(function.name, name)) return &function;
  }
  return nullptr;
}

Taps stencil_taps(const Value& matrix, Tracer& tracer) {
  check_value({"a stencil's first operand", Type::weights}, matrix);
  return taps_of(tracer.matrix(matrix));
}

int offset_of(const Value& value) {
  check_value({.name = "a neighbour's distance", .type = Type::whole, .range = {-kMaxSide, kMaxSide}}, value);
  return static_cast<int>(*number_in(value));
}

}  // namespace cnum
