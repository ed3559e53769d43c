#pragma once

#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "backends/cpu/context.h"
#include "backends/cpu/routine_builder.h"

namespace cnum::cpu {

// In an image of one row or column, feedback from beside it is a constant or the line itself.
Gene without_idle_taps(Gene gene);

// A gene or dynamics in one form: fields, of which the first few evolve, and the routines that speak of them. A
// routine's input i is field i.
class Network {
 public:
  // The fields of a gene. The drive is sum(B * u) + z + bias, times the step if the gene is folded.
  static constexpr int kState = 0;
  static constexpr int kDrive = 1;

  // Computes the drive. The gene has neither `bits` nor `mismatch`.
  Network(Context& context, const Gene& gene);
  explicit Network(const Dynamics& dynamics);

  const Stepping& stepping() const { return stepping_; }
  const Canvas& canvas() const { return canvas_; }
  int layers() const { return layers_; }
  // The layers, the constants, and last the mask if there is one.
  std::vector<Field>& fields() { return fields_; }
  const std::vector<Field>& fields() const { return fields_; }

  bool is_gene() const { return std::holds_alternative<Feedback>(equation_); }
  // Whether a step is x <- (1 - h) x + (h A) * y + h w, with a y that depends on the cell's own x alone.
  bool is_folded() const { return folded_; }

  // x' of each layer, before any mask, given a value for each field. Under Method::discrete, the next state.
  std::vector<Value> rates(RoutineBuilder& builder, std::span<const Value> fields) const;
  // `value` in the cells that evolve, and `otherwise` in the others.
  Value masked(RoutineBuilder& builder, Value value, Value otherwise) const;

  // Of a gene: y from x.
  Routine output() const;
  // Of a gene: whether sums clamp x as they read it, so that no y is ever stored.
  bool saturates_on_reading() const;
  // Of a folded gene: the next x. With `y_input`, it reads y there, gives the next y too, and may write x in place.
  Routine folded_step(std::optional<int> y_input) const;
  // Gives 1 where a cell has not settled, and 0 elsewhere.
  Routine unsettled(double tolerance) const;

 private:
  struct Feedback {
    Taps taps;
    std::optional<minivm::Program> output;
  };

  const Feedback& feedback() const { return std::get<Feedback>(equation_); }
  Value output_of(RoutineBuilder& builder, Value x) const;
  // y as the neighbours see it, and A times `scale` applied to that.
  Value visible_output(RoutineBuilder& builder, Value x) const;
  RoutineBuilder::Term pull(RoutineBuilder& builder, Value y, double scale) const;
  Field drive(Context& context, const Gene& gene) const;

  Stepping stepping_;
  Canvas canvas_;
  int layers_;
  std::variant<Feedback, minivm::Program> equation_;
  bool folded_ = false;
  std::vector<Field> fields_;
};

}  // namespace cnum::cpu
