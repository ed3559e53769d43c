// A call of a gene or dynamics has a form, which decides its Step, and numbers and arrays, which do not. The passes see
// only the form, so a Step cannot come to depend on a number.
#pragma once

#include "backends/ir/clock.h"
#include "backends/ir/passes/methods.h"

namespace cnum::ir {

struct GeneForm {
  // A gene's fields. With mismatch, each cell's own z follows them, then its weights of B, then those of A.
  enum Fields : FieldId { kState, kDrive, kInput, kBias, kOwnWeights };

  struct FixedPoint {
    int bits = 0;
    bool widens = false;                                  // Whether the call's arrays are in f32.
    ParameterId scale = 0, half = 0, unit = 0, keep = 0;  // 2^bits, 1/2, 2^-bits, and 1 - h rounded.

    bool operator==(const FixedPoint&) const = default;
  };

  std::optional<minivm::Graph> output;
  minivm::Stencil feedback;
  minivm::Stencil control;
  ParameterId z = 0;
  std::optional<ParameterId> input, start, bias;  // Each if it is a number.
  bool holds = false;                             // Whether a saturated cell can be held.
  bool has_mismatch = false;
  std::optional<FixedPoint> fixed_point;
  std::optional<Sides> sides;

  bool operator==(const GeneForm&) const = default;
};

struct Form {
  Shape shape;
  Precision precision = Precision::f32;
  Boundary boundary;
  MethodForm method;
  int fields = 0;
  bool has_mask = false;  // It is the last field.
  // The equations' own parameters come first. From this one on they are 0, 1, h, and the method's weights.
  ParameterId common = 0;
  std::variant<minivm::Graph, GeneForm> equations;  // A graph gives the rates of dynamics.
  bool is_exact = false;
  std::vector<ParameterId> signals;  // As the rates name them. The last parameters are their values in each stage.
  int parameters = 0;

  ParameterId step_length() const { return common + 2; }
  bool operator==(const Form&) const = default;
};

struct Separated {
  Form form;
  Parameters parameters;
  Arrays fields;                                 // Null for those that are drawn or set up.
  std::vector<std::pair<FieldId, Noise>> drawn;  // For the back end to make.
  Clock clock;
  minivm::Variables variables;
  // For each field with mismatch that has a variable: that, and the slope of the field by it.
  std::map<FieldId, std::pair<Variable, Noise>> drawn_variables;
};

Separated separate(const Gene& gene);
Separated separate(const Dynamics& dynamics);

Step step_of(const Form& form);

}  // namespace cnum::ir
