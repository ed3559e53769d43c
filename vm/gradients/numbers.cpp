#include "vm/gradients/numbers.h"

#include <algorithm>

#include "backends/base/error.h"
#include "vm/gradients/maps.h"

namespace cnum::gradients {
namespace {

// Empty if the loss depends on none of them.
std::vector<double> slopes_from(const Backward& backward, Variable first, Index count) {
  std::vector<double> slopes;
  for (Index i = 0; i < count; ++i) {
    const std::optional<double> slope = backward.slope_of(first + i);
    if (!slope) continue;
    slopes.resize(count);
    slopes[i] = *slope;
  }
  return slopes;
}

}  // namespace

Variable record_sum(Tape& tape, std::vector<Share> shares) {
  std::erase_if(shares, [&](const Share& share) { return !tape.varies(share.variable); });
  if (shares.empty()) return 0;
  const Variable result = tape.new_variables(1);
  tape.record_numbers({}, [result, shares = std::move(shares)](Backward& backward, const Tape::Operands&) {
    const std::optional<double> seed = backward.slope_of(result);
    if (!seed) return;
    // As in a cell, 0 wins over what is infinite or NaN.
    for (const auto& [variable, slope] : shares) backward.add(variable, *seed == 0 || slope == 0 ? 0 : *seed * slope);
  });
  return result;
}

Variable record_list(Tape& tape, std::vector<Variable> variables) {
  if (std::ranges::none_of(variables, [&](Variable variable) { return tape.varies(variable); })) return 0;
  const Variable first = tape.new_variables(std::ssize(variables));
  tape.record_numbers({}, [first, variables = std::move(variables)](Backward& backward, const Tape::Operands&) {
    for (std::size_t i = 0; i < variables.size(); ++i) {
      if (const std::optional<double> slope = backward.slope_of(first + i)) backward.add(variables[i], *slope);
    }
  });
  return first;
}

Variable record_reduction(Tape& tape, Map map, Reduction reduction, double result) {
  if (!tape.varies(map)) return 0;
  const Variable variable = tape.new_variables(1);
  const Arrays inputs = std::exchange(map.inputs, {});
  tape.record_numbers(inputs, [=](Backward& backward, const Tape::Operands& operands) {
    const std::optional<double> slope = backward.slope_of(variable);
    if (!slope) return;
    Backend& backend = backward.backend();
    Map cells = map;
    cells.inputs = operands.inputs;
    Map seed = constant_map(map.shape, map.precision, *slope);
    if (reduction != Reduction::sum) {
      const ArrayPtr values = backend.map(cells);
      const double ties = backend.reduce(cellwise({values}, [&](auto of) { return of[0] == result; }), Reduction::sum);
      seed = cellwise({values}, [&](auto of) { return choose(of[0] == result, *slope / ties, 0); });
    }
    pull_back(backward, cells, {backend.map(seed)}, operands.adjoints);
  });
  return variable;
}

Variable record_cells(Tape& tape, const ArrayPtr& array, const Region& region) {
  if (!tape.varies(array)) return 0;
  const Variable first = tape.new_variables(region.cells());
  tape.record_numbers({array}, [=](Backward& backward, const Tape::Operands& operands) {
    const std::vector<double> slopes = slopes_from(backward, first, region.cells());
    if (slopes.empty()) return;
    Adjoint& adjoint = *operands.adjoints[0];
    const Shape& shape = adjoint.shape;
    ArrayPtr cells = uploaded(backward.backend(), {region.height, region.width}, adjoint.precision, slopes);
    if (region.cells() < shape.cells()) {
      const Walk place{(region.channel * shape.height + region.row) * shape.width + region.col, {shape.width, 1}};
      cells = backward.backend().perform(Rearrangement{
          shape, adjoint.precision, {{cells, {region.height, region.width}, {0, {region.width, 1}}, place}}, 0});
    }
    backward.add(adjoint, cells);
  });
  return first;
}

void record_upload(Tape& tape, const ArrayPtr& array, Variable first) {
  if (!tape.varies(first)) return;
  tape.record({}, {array}, {}, [first](Backward& backward, const Tape::Operands& operands) {
    for (Variable variable = first; const double slope : read_cells(*operands.seeds[0]))
      backward.add(variable++, slope);
  });
}

Variable barred_numbers(Tape& tape, Index count, const std::string& cause) {
  const Variable first = tape.new_variables(count);
  tape.record_numbers({}, [=](Backward& backward, const Tape::Operands&) {
    if (!slopes_from(backward, first, count).empty()) throw Error(cause);
  });
  return count > 0 ? first : 0;
}

ArrayPtr barred_copy(Tape& tape, const ArrayPtr& array, const std::string& cause) {
  const auto copy = [&backend = tape.backend()](const Arrays& inputs) {
    return Arrays{backend.map(cellwise(inputs, [](auto of) { return of[0]; }))};
  };
  const Arrays outputs = copy({array});
  tape.record({array}, outputs, copy, [cause](Backward&, const Tape::Operands&) { throw Error(cause); });
  return outputs.front();
}

}  // namespace cnum::gradients
