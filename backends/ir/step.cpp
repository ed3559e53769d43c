#include "backends/ir/step.h"

#include <algorithm>
#include <set>

namespace cnum::ir {

bool Step::is_scratch(FieldId field) const {
  return field >= layers && std::ranges::any_of(stages, [&](const Stage& stage) {
           return std::ranges::count(stage.writes, field) + std::ranges::count(stage.updates, field, &Update::field) >
                  0;
         });
}

std::vector<FieldId> Step::lasting_fields() const {
  std::set<FieldId> read;
  for (FieldId layer = 0; layer < layers; ++layer) read.insert(layer);
  for (const Stage& stage : stages) {
    read.insert(stage.reads.begin(), stage.reads.end());
    for (const Update& update : stage.updates) {
      if (update.base) read.insert(*update.base);
      for (const Update::Term& term : update.terms) read.insert(term.field);
    }
  }
  for (const Measure& measure : measures) read.insert(measure.reads.begin(), measure.reads.end());
  if (output) read.insert(output->reads.begin(), output->reads.end());
  if (mask) read.insert(*mask);
  std::erase_if(read, [&](FieldId field) { return is_scratch(field); });
  return {read.begin(), read.end()};
}

}  // namespace cnum::ir
