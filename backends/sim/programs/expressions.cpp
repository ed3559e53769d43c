// MiniVM on the array: maps and their sums.
#include "backends/sim/programs/formula.h"
#include "backends/sim/programs/lines.h"

namespace cnum::sim {
namespace {

// Calls `use` with each pass's number and result.
void evaluate_passes(Processor& pe, const Map& map,
                     const std::function<void(const Formula&, Index, const Stack&)>& use) {
  const Formula formula(pe, map, !map.program.stencils.empty());
  pe.repeat(formula.passes(), [&](Index pass) {
    std::vector<Stack> inputs;
    for (const ArrayPtr& input : map.inputs) inputs.push_back(formula.place(pass, pe.cells_of(input)));
    use(formula, pass, formula.evaluate(inputs).front());
    for (const Stack& input : inputs) pe.page(input, Act::fetch);
  });
}

}  // namespace

Cells Machine::map(Processor& pe, const Map& operation) const {
  Cells cells = pe.room_for(operation.shape.cells());
  evaluate_passes(pe, operation, [&](const Formula& formula, Index pass, const Stack& value) {
    const Stack result =
        for_blocks(pe, value.size(), value.bits(), Home::local, [&](Index i) { return pe.copy(value[i]); });
    pe.page(result, Act::stow);
    pe.collect(result, formula.placement(pass), cells);
    pe.result_bits = result.bits();
  });
  return cells;
}

double Machine::reduce(Processor& pe, const Map& operation, Reduction reduction) const {
  double result = neutral_of(reduction);
  evaluate_passes(pe, operation, [&](const Formula& formula, Index, const Stack& value) {
    const int bits = value.bits() + (reduction == Reduction::sum ? bits_for(formula.tiles().cells) : 0);
    Block own = pe.constant(neutral_of(reduction), bits);
    pe.repeat(value.size(), [&](Index block) {
      Block term = value[block];
      formula.fill_padding(block, term, neutral_of(reduction));
      pe.fold(reduction, own, term);
    });
    result = folded(reduction, result, total(pe, own, reduction));
  });
  return result;
}

}  // namespace cnum::sim
