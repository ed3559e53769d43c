#include "tools/bench/script_timer.h"

#include <iostream>
#include <limits>

#include "vm/compiler/compiler.h"
#include "vm/runtime/run.h"

namespace cnum::bench {

Timing time_script(const std::string& script, Backend& backend, Precision precision, int tries) {
  const Program program = compile({"benchmark", script}, {});
  Timing best{std::numeric_limits<double>::infinity()};
  while (tries-- > 0) {
    Report report(program, backend);
    run(program, {.backend = backend, .out = std::cout, .settings = {.precision = precision}, .report = &report});
    Timing timing;
    for (std::size_t statement = 0; statement < program.statements.size(); ++statement) {
      if (program.statements[statement].name != "g") continue;
      timing.seconds += report.cost_of(statement).seconds();
      timing.steps += static_cast<double>(report.cost_of(statement).steps.value_or(0));
    }
    if (timing.seconds < best.seconds) best = timing;
  }
  return best;
}

}  // namespace cnum::bench
