#include "vm/instructions/functions.h"

#include <fmt/format.h>

#include <limits>

#include "backends/base/error.h"
#include "vm/instructions/arrays.h"
#include "vm/instructions/life_rule.h"
#include "vm/instructions/maths.h"
#include "vm/values/names.h"

namespace cnum {
namespace {

using minivm::Opcode;
using Kind = Function::Kind;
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
  return tracer.apply(Opcode::divide, {tracer.reduce(operands[0], Reduction::sum), Number{static_cast<double>(cells)}});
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
  return tracer.stencil(stencil_weights(operands[0], tracer), operands[1]);
}

Value laplace(Tracer& tracer, Operands operands) {
  return tracer.stencil({3, 3, {0, 1, 0, 1, -4, 1, 0, 1, 0}}, operands[0]);
}

Value channel(Tracer& tracer, Operands operands) {
  check_value({.name = "the channel", .type = Type::whole, .range = kCount}, operands[1]);
  return channel_of(tracer, operands[0], static_cast<Index>(*number_in(operands[1])));
}

template <Tracer::Draw::Kind kind>
Value draw(Tracer& tracer, Operands /*operands*/) {
  return tracer.draw(kind);
}

Value time(Tracer& tracer, Operands /*operands*/) { return tracer.time(); }

Value delay(Tracer& tracer, Operands operands) {
  check_value(lag_parameter(), operands[1]);
  tracer.refuse_slope(operands[1], "the length of a delay");
  return tracer.delayed(operands[0], *number_in(operands[1]));
}

Value at(Tracer& tracer, Operands operands) {
  const Shape shape = tracer.shape(operands[0]);
  check_has_rows(shape);
  if (shape.channels > 1 && operands.size() < 4) {
    throw Error(fmt::format("an image of {} needs a channel too: at(a, row, col, channel)", to_string(shape)));
  }
  const auto place = [&](std::size_t operand, std::string_view name, Index count) -> Index {
    if (operand >= operands.size()) return 0;
    Value number = operands[operand];
    tracer.draw_once(number);
    check_value({.name = name, .type = Type::whole, .range = {0, static_cast<double>(count - 1)}}, number);
    return static_cast<Index>(*number_in(number));
  };
  const Region cell{place(3, "the channel", shape.channels), place(1, "the row", shape.height),
                    place(2, "the column", shape.width)};
  return tracer.cell(operands[0], cell);
}

Value machine_seconds(Tracer& tracer, Operands /*operands*/) {
  return Number{tracer.backend().accountant().machine_seconds()};
}

Function cellwise(Opcode opcode, std::string_view operands, std::string_view summary, int most_operands = 0) {
  const minivm::CellFunction& function = minivm::cell_function(opcode);
  return {function.spelling, operands, summary, function.operands, std::max(function.operands, most_operands), opcode};
}

Function of_one(std::string_view name, std::string_view summary, Value (*evaluate)(Tracer&, Operands),
                Kind kind = Kind::whole) {
  return {.name = name, .operands = "a", .summary = summary, .evaluate = evaluate, .kind = kind};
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
      of_one("tan", "The tangent of a radians.", maths::tan, Kind::cellwise),
      of_one("atan", "The angle whose tangent is a.", maths::atan, Kind::cellwise),
      cellwise(Opcode::atan2, "y, x", "The angle of the point (x, y), from -pi to pi."),
      of_one("sinh", "The hyperbolic sine.", maths::sinh, Kind::cellwise),
      of_one("cosh", "The hyperbolic cosine.", maths::cosh, Kind::cellwise),
      cellwise(Opcode::hypot, "a, b, ...", "The root of the sum of squares, with no overflow on the way.", kAnyCount),
      of_one("ceil", "The whole number at or above.", maths::ceil, Kind::cellwise),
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
       stencil,
       Kind::neighbours},
      {"laplace", "e", "The four nearest neighbours of e, less four times e.", 1, 1, {}, laplace, Kind::neighbours},
      {"lifeRule",
       "rule, alive, neighbours",
       "Whether a cell lives on, under a rule such as \"B3/S23\".",
       3,
       3,
       {},
       life_rule},
      {"random",
       "",
       "Uniform in [0, 1), afresh for each cell each time that the statement runs.",
       0,
       0,
       {},
       draw<Tracer::Draw::Kind::uniform>},
      {"normal", "", "Likewise with the mean 0 and the deviation 1.", 0, 0, {}, draw<Tracer::Draw::Kind::normal>},
      {"time", "", "In dynamics: the time, from start=.", 0, 0, {}, time, Kind::time},
      {"noise",
       "",
       "In dynamics: white noise of unit strength, read as Ito.",
       0,
       0,
       {},
       draw<Tracer::Draw::Kind::white_noise>,
       Kind::noise},
      {"delay",
       "e, tau",
       "In dynamics: e as it was tau ago, or at the start if that is later.",
       2,
       2,
       {},
       delay,
       Kind::delay},
      of_one("sum", "The sum of all cells.", reduce<Reduction::sum>),
      of_one("mean", "The mean of all cells.", mean),
      of_one("std", "The standard deviation of all cells, over their number.", maths::deviation),
      of_one("median", "The middle cell by size, or the mean of the middle two.", maths::median),
      of_one("minval", "The least cell.", reduce<Reduction::min>),
      of_one("maxval", "The greatest cell.", reduce<Reduction::max>),
      of_one("count", "How many cells are true.", reduce_truth<Reduction::sum>),
      of_one("any", "Whether some cell is true.", reduce_truth<Reduction::max>),
      of_one("all", "Whether every cell is true.", reduce_truth<Reduction::min>),
      of_one("height", "The number of rows.", size<&Shape::height>, Kind::size),
      of_one("width", "The number of columns.", size<&Shape::width>, Kind::size),
      of_one("channels", "The number of channels.", size<&Shape::channels>, Kind::size),
      {"at", "a, row, col[, channel]", "One cell; all three count from 0.", 3, 4, {}, at, Kind::whole},
      {"channel", "a, k", "Channel k of an image, or of each in a batch, from 0.", 2, 2, {}, channel, Kind::whole},
      {"grad", "name", "The slope of the loss by a register that fit changes, from minimize on."},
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

const Parameter& stencil_parameter() {
  static const Parameter parameter{"a stencil's first operand", Type::weights};
  return parameter;
}

const Parameter& offset_parameter() {
  static const Parameter parameter{
      .name = "a neighbour's distance", .type = Type::whole, .range = {-kMaxSide, kMaxSide}};
  return parameter;
}

const Parameter& lag_parameter() {
  static const Parameter parameter{.name = "a delay", .type = Type::number, .range = kPositive};
  return parameter;
}

Matrix stencil_weights(const Value& matrix, Tracer& tracer) {
  check_value(stencil_parameter(), matrix);
  return tracer.matrix(matrix);
}

int offset_of(const Value& value) {
  check_value(offset_parameter(), value);
  return static_cast<int>(*number_in(value));
}

}  // namespace cnum
