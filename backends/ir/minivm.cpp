#include "backends/ir/minivm.h"

#include <string>

#include "backends/base/error.h"

namespace cnum::minivm {

std::vector<Margin> margins_of(const Program& program) {
  std::vector<Margin> margins(program.nodes.size());
  for (std::size_t id = program.nodes.size(); id-- > 0;) {
    const Node& node = program.nodes[id];
    Margin needed = margins[id];
    if (node.opcode != Opcode::input && needed.widest() > kMaxMargin) {
      throw Error("a computed value is needed " + std::to_string(needed.widest()) + " cells away, and the limit is " +
                  std::to_string(kMaxMargin) + "; store it in a register first");
    }
    if (node.opcode == Opcode::stencil) needed = needed + cnum::reach_of(program.stencils[node.index]);
    for (int i = 0; i < operand_count(node.opcode); ++i) {
      margins[node.operands[i]] = enclosing(margins[node.operands[i]], needed);
    }
  }
  return margins;
}

Margin reach_of(const Program& program) {
  Margin reach;
  for (const Margin& margin : margins_of(program)) reach = enclosing(reach, margin);
  return reach;
}

}  // namespace cnum::minivm
