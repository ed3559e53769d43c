#include "tools/bench/script_timer.h"

#include <iostream>
#include <sstream>

#include "vm/compiler/compiler.h"
#include "vm/runtime/run.h"

namespace cnum::bench {

Timing time_script(const std::string& script, Backend& backend, Precision precision) {
  const Program program = compile({"benchmark", script}, {});
  Timing timing;
  timing.seconds = five_runs([&] {
    Report report(program, backend);
    run(program, {.backend = backend, .out = std::cout, .settings = {.precision = precision}, .report = &report});
    double seconds = 0;
    timing.steps = 0;
    for (std::size_t statement = 0; statement < program.statements.size(); ++statement) {
      if (program.statements[statement].name != "g") continue;
      seconds += report.cost_of(statement).seconds();
      timing.steps += static_cast<double>(report.cost_of(statement).steps.value_or(0));
    }
    return seconds;
  });
  return timing;
}

double script_seconds(const std::string& script, Backend& backend, Index count) {
  const Program program = compile({"benchmark", script}, {});
  std::ostringstream printed;
  return seconds_once(
      [&] { run(program, {.backend = backend, .out = printed, .arguments = {std::to_string(count)}}); });
}

}  // namespace cnum::bench
