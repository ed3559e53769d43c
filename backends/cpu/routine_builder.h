#pragma once

#include <initializer_list>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "backends/cpu/routine.h"

namespace cnum::cpu {

// Writes a Routine for one canvas. Taps, rows and columns are given as in the image, transposed or not.
class RoutineBuilder {
 public:
  struct Term {
    Value value;
    Taps taps;
  };

  static Term times(double weight, Value value) { return {value, {{0, 0, weight}}}; }

  explicit RoutineBuilder(const Canvas& canvas) : canvas_(canvas) {}

  // Inputs 0 to count - 1.
  std::vector<Value> inputs(std::size_t count);
  Value input(std::size_t index);
  Value constant(double number);
  Value apply(minivm::Opcode function, Value a, Value b = kNone, Value c = kNone);
  // At a periodic boundary `value` must not depend on `row` or `col`: it then repeats with the image by itself.
  Value bounded(Value value);
  Value sum_onto(Value addend, std::span<const Term> terms);
  Value sum_onto(Value addend, std::initializer_list<Term> terms) { return sum_onto(addend, std::span(terms)); }
  Value sum(std::span<const Term> terms, double offset = 0);

  // The results of `program`, with `inputs` in place of its own.
  std::vector<Value> splice(const minivm::Program& program, std::span<const Value> inputs);

  // Each adds the next output. It may be written as soon as its value is computed.
  void output(Value value);
  // sat(value), but for a NaN, which gives any number. `value` is an output too, and none of its neighbours is read.
  void output_saturated(Value value);

  Routine finish();

 private:
  // A value, and a tap in the canvas's terms.
  struct Reading {
    Value value;
    Tap tap;
  };

  Value add(const Instruction& instruction);
  Value load(const Load& load);
  Reading locate(Value value, Tap tap);
  Value stencil(Value value, const Taps& taps);

  Canvas canvas_;
  Routine routine_;
  std::int32_t outputs_ = 0;
  std::map<std::tuple<int, int, int>, Value> loads_;  // By input, and by the square of the plane that they serve.
};

}  // namespace cnum::cpu
