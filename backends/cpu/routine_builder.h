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
    minivm::Stencil taps;
  };

  static Term times(ParameterId weight, Value value) { return {value, {{0, 0, weight}}}; }

  explicit RoutineBuilder(const Canvas& canvas) : canvas_(canvas) {}

  // Inputs 0 to count - 1.
  std::vector<Value> inputs(std::size_t count);
  Value input(std::size_t index);
  Value constant(ParameterId number);
  Value apply(minivm::Opcode function, Value a, Value b = kNone, Value c = kNone);
  // At a periodic boundary `value` must not depend on `row` or `col`: it then repeats with the image by itself.
  Value bounded(Value value);
  Value sum_onto(Value addend, std::span<const Term> terms) { return add_sum(addend, kZeroWeight, terms); }
  Value sum_onto(Value addend, std::initializer_list<Term> terms) { return sum_onto(addend, std::span(terms)); }
  Value sum(std::span<const Term> terms, ParameterId offset = kZeroWeight) { return add_sum(kNone, offset, terms); }

  // Says that a NaN in `value` is caught elsewhere, so that a sum may weigh any number for sat() of it.
  void forgive_nan(Value value) { forgiven_.push_back(value); }

  void allow_contraction() { routine_.may_contract = true; }

  // The results of `graph`, with `inputs` in place of its own.
  std::vector<Value> splice(const minivm::Graph& graph, std::span<const Value> inputs);

  // Adds the next output. It may be written as soon as its value is computed.
  void output(Value value);

  Routine finish();

 private:
  // A value, and a tap in the canvas's terms.
  struct Reading {
    Value value;
    minivm::Weight tap;
  };

  Value add(const Instruction& instruction);
  Value load(const Load& load);
  Value with_neighbours(Value value);
  // What `value` is sat() of, or kNone.
  Value saturated_in(Value value) const;
  void add_term(const Term& term, std::vector<TapCluster>& clusters);
  Value add_sum(Value addend, ParameterId offset, std::span<const Term> terms);
  Reading locate(Value value, minivm::Weight tap);
  Value stencil(Value value, const minivm::Stencil& taps);

  Canvas canvas_;
  Routine routine_;
  std::int32_t outputs_ = 0;
  std::vector<Value> forgiven_;
  std::map<std::tuple<int, int, int>, Value> loads_;  // By input, and by the square of the plane that they serve.
};

}  // namespace cnum::cpu
