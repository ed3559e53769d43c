#include "backends/ir/passes/methods.h"

#include <numeric>
#include <utility>

namespace cnum::ir {
namespace {

// Row i weighs the rates so far, to give the state at which the next is taken. The last row gives the step's result.
using Tableau = std::vector<std::vector<double>>;

const Tableau& tableau_of(Method method) {
  static const std::array<Tableau, 4> kTableaux{
      Tableau{{1}},                                                           // Euler
      Tableau{{1}, {0.5, 0.5}},                                               // Heun
      Tableau{{0.5}, {0, 0.5}, {0, 0, 1}, {1. / 6, 1. / 3, 1. / 3, 1. / 6}},  // RK4
      Tableau{}};                                                             // A discrete network has no rates.
  return kTableaux[static_cast<std::size_t>(method)];
}

}  // namespace

void add_weights(Method method, double h, Parameters& parameters) {
  for (const std::vector<double>& row : tableau_of(method)) {
    for (const double entry : row) parameters.push_back(h * entry);
  }
}

void add_stages(Method method, const Expression& rates, ParameterId weight, Step& step) {
  // A set of fields, one for each layer, is named by its first.
  const auto new_set = [&] { return std::exchange(step.fields, step.fields + step.layers); };
  const auto add_stage = [&](FieldId from, FieldId to) -> Stage& {
    Stage& stage = step.stages.emplace_back(Stage{rates, std::vector<FieldId>(step.layers)});
    std::iota(stage.writes.begin(), stage.writes.end(), to);
    for (FieldId& field : stage.reads) field += field < step.layers ? from : 0;
    return stage;
  };
  const Tableau& tableau = tableau_of(method);
  if (tableau.empty()) add_stage(0, 0);
  const FieldId trial = tableau.size() > 1 ? new_set() : 0;
  std::vector<FieldId> slopes;
  for (const std::vector<double>& row : tableau) {
    slopes.push_back(new_set());
    Stage& stage = add_stage(slopes.size() == 1 ? 0 : trial, slopes.back());
    for (FieldId layer = 0; layer < step.layers; ++layer) {
      Update& update = stage.updates.emplace_back(Update{(&row == &tableau.back() ? 0 : trial) + layer, layer});
      for (int i = 0; i < std::ssize(row); ++i) {
        if (row[i] != 0) update.terms.push_back({weight + i, slopes[i] + layer});
      }
    }
    weight += static_cast<ParameterId>(row.size());
  }
}

}  // namespace cnum::ir
