// Derivatives of a MiniVM program, in forward mode.
#pragma once

#include <optional>

#include "backends/ir/minivm_builder.h"

namespace cnum::ir {

// Adds to a builder how a program's results change with its inputs. Work on numbers alone is done at once, so the
// slopes of a linear program are numbers.
class Tangents {
 public:
  // A node, or else exactly 0.
  using Change = std::optional<minivm::NodeId>;

  enum class Kind : std::uint8_t {
    exact,
    // Changes are sizes, and the results' are upper bounds. At a kink they hold for both sides.
    bound,
  };

  Tangents(minivm::Builder& builder, Kind kind) : builder_(builder), kind_(kind) {}

  // At `inputs`, of which the first ones change by `changes`. A function that jumps has no slope.
  std::vector<Change> of(const minivm::Program& program, std::span<const minivm::NodeId> inputs,
                         std::span<const Change> changes);

 private:
  minivm::NodeId apply(minivm::Opcode opcode, minivm::NodeId a, minivm::NodeId b = 0, minivm::NodeId c = 0);
  minivm::NodeId stencil(minivm::NodeId operand, const Taps& taps);
  Change times(minivm::NodeId slope, Change change);
  Change plus(Change a, Change b);
  Change chosen(minivm::NodeId condition, Change a, Change b);
  Change of_function(minivm::Opcode opcode, minivm::NodeId value, const std::array<minivm::NodeId, 3>& operands,
                     const std::array<Change, 3>& changes);

  minivm::Builder& builder_;
  Kind kind_;
};

// Whether a result can jump as one of the first `inputs` changes smoothly.
bool can_jump(const minivm::Graph& graph, int inputs);

}  // namespace cnum::ir
