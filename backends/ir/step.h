// The one description of a time step. The passes make it, and back ends run it with no knowledge of its method.
//
// A Step works on fields, which are images of its shape, and on parameters. It holds neither: each run brings its own,
// so one Step serves any number of calls. Outside the image every field follows the boundary.
#pragma once

#include <optional>
#include <vector>

#include "backends/ir/map.h"

namespace cnum::ir {

using minivm::ParameterId;
using minivm::Parameters;
using FieldId = int;

struct Expression {
  minivm::Graph graph;
  std::vector<FieldId> reads;  // The field that each input is.
};

// Makes a field, once, before the first step. Only these may use `row` and `col`, so a stage reads the cell's place
// from a field.
struct Setup : Expression {
  FieldId field = 0;
  bool is_plane = false;  // Then it has one channel for all.
};

// field = base + the sum of weight * term, within one cell.
struct Update {
  struct Term {
    ParameterId weight;
    FieldId field;
  };

  FieldId field = 0;
  std::optional<FieldId> base;
  std::vector<Term> terms;
};

// Computes its results for all cells, writes them, and then makes its updates in order.
struct Stage : Expression {
  std::vector<FieldId> writes;  // One for each result.
  std::vector<Update> updates;
};

// One number about the state: the largest absolute value among the results in all cells, over `unit`. NaN wins.
struct Measure : Expression {
  ParameterId unit = 0;
  bool excuses = false;  // If so, the last result is none of those, but is true in cells that do not count.
};

// The first measure of a gene or dynamics: the largest |x'| of any cell that is not held.
inline constexpr int kSpeed = 0;

struct Step {
  Shape shape;
  Precision precision = Precision::f32;
  Boundary boundary;

  // The first fields are the layers, which carry the state from step to step. Any other that stages write is scratch:
  // each step writes it before reading it, and nothing else reads it.
  int layers = 1;
  int fields = 1;
  std::vector<Setup> setup;
  std::vector<Stage> stages;
  std::vector<Measure> measures;
  std::optional<Expression> output;  // A gene's y.
  // Where this field is not positive, a stage writes 0 to scratch and leaves layers alone, and no measure counts.
  std::optional<FieldId> mask;

  ParameterId zero = 0;  // These two always have those values.
  ParameterId one = 1;
  ParameterId first_varying = 0;  // So many parameters from this one on come from the run's Clock. No setup reads them.
  int varying = 0;
  Parameters constants;              // They follow a call's own parameters, and are the same in every call.
  std::optional<int> fraction_bits;  // If it is in fixed point.
  bool is_exact = false;             // As Stepping::is_exact.

  bool varies(ParameterId id) const { return id >= first_varying && id < first_varying + varying; }
  bool is_scratch(FieldId field) const;
  // Those that a run must keep after the setup, in order: the layers, and the constant fields that are read.
  std::vector<FieldId> lasting_fields() const;
};

}  // namespace cnum::ir
