#pragma once

#include "backends/ir/minivm_builder.h"
#include "backends/ir/step.h"

namespace cnum::ir {

// Builds expressions whose inputs are named by their fields.
class FieldBuilder : public minivm::GraphBuilder {
 public:
  using GraphBuilder::splice;
  std::vector<minivm::NodeId> splice(const Expression& expression) {
    std::vector<minivm::NodeId> inputs = expression.reads;
    for (minivm::NodeId& field : inputs) field = input(field);
    return splice(expression.graph, inputs);
  }

  // It reads `leading`, whether it needs them or not, and then any other field that it needs.
  Expression expression(const std::vector<minivm::NodeId>& results, std::vector<FieldId> leading = {}) const {
    Expression made{graph(results)};
    made.reads = renumber_inputs(made.graph, std::move(leading));
    return made;
  }
};

}  // namespace cnum::ir
