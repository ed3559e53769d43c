// Derivatives of a MiniVM graph, in reverse mode. The adjoint of a value is the slope of the loss by each of its
// cells, and a seed is the adjoint of a result.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "backends/base/boundary.h"
#include "backends/ir/passes/fields.h"
#include "backends/ir/terms.h"

namespace cnum::ir {

// What a derivative is taken by.
struct Unknowns {
  std::vector<bool> inputs;
  std::set<ParameterId> parameters;

  bool weigh_in(const minivm::Stencil& stencil) const;
  bool operator==(const Unknowns&) const = default;
};

// For each node, whether it has a slope by an unknown.
std::vector<bool> varying_nodes(const minivm::Graph& graph, const Unknowns& unknowns);

// Whether the adjoint is a graph under the same boundary. It is not if a lopsided stencil meets a mirror, if a stencil
// weighs a value whose cells outside do not follow from those inside, or if the graph reaches far.
bool has_own_adjoint(const minivm::Graph& graph, const Unknowns& unknowns, const Boundary& boundary);

// A stencil with unknown weights. The slope by each is the sum over all cells of a seed times the operand at its tap.
struct Weighing {
  minivm::Stencil taps;
  minivm::Graph operand;

  // The operand's own.
  Boundary boundary(const Boundary& of_inputs, std::span<const double> parameters) const;
};

// The exponents of the program's powers, but for those that are unknown. A small one needs no logarithm.
using Exponents = std::map<ParameterId, double>;
Exponents exponents_of(const minivm::Graph& graph, const Unknowns& unknowns, std::span<const double> parameters);

class AdjointWriter : public FieldBuilder {
 public:
  using NodeId = minivm::NodeId;
  using Sum = std::optional<NodeId>;  // Or else exactly 0.

  struct Adjoints {
    struct Stencil {
      Weighing weighing;
      NodeId operand;
      NodeId seed;
    };

    std::vector<Sum> inputs;
    std::map<ParameterId, NodeId> parameters;  // Each cell's share of the slope.
    std::vector<Stencil> stencils;
  };

  // The adjoint's own numbers are appended to `parameters`. If `guards`, a cell whose seed is 0 adds 0, even where the
  // graph is infinite or NaN. That always holds for the side of a choice that was not taken.
  AdjointWriter(const Boundary& boundary, Parameters& parameters, Exponents exponents, bool guards);
  AdjointWriter(const AdjointWriter&) = delete;
  AdjointWriter& operator=(const AdjointWriter&) = delete;
  ~AdjointWriter() = default;

  // Of a graph that has_own_adjoint(), at those inputs.
  Adjoints reverse(const minivm::Graph& graph, std::span<const NodeId> inputs, const Unknowns& unknowns,
                   std::span<const Sum> seeds);
  NodeId plus(Sum sum, NodeId more);
  NodeId constant(double number);
  // Takes the parameters off an adjoint that is their product with something else.
  NodeId without_factors(NodeId adjoint, std::vector<ParameterId>& factors) const;

 private:
  NodeId times(const terms::Term& slope, NodeId adjoint, bool is_guarded);
  NodeId transposed(minivm::Stencil taps, NodeId adjoint);

  Boundary boundary_;
  Parameters& parameters_;
  Exponents exponents_;
  bool guards_;
  std::map<double, ParameterId> constants_;
  terms::Writer writer_{*this, [this](double number) { return constant(number); }};
};

}  // namespace cnum::ir
