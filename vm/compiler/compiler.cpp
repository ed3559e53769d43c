#include "vm/compiler/compiler.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "vm/compiler/compilation.h"
#include "vm/compiler/remembered.h"
#include "vm/values/names.h"

namespace cnum {
namespace {

using Kind = syntax::Statement::Kind;

// Any file may use these, before or after the line that declares them.
void declare_procs_and_parameters(compiler::Compilation& compilation) {
  for (const compiler::Unit& unit : compilation.units) {
    for (const syntax::Statement& statement : unit.script.statements) {
      if (statement.kind == Kind::parameter) compilation.parameters.insert(statement.name.text);
      if (statement.kind == Kind::procedure)
        compilation.procs[&statement] = compilation.add_routine(statement.name.text);
    }
  }
  for (const auto& [name, value] : compilation.options.parameters) {
    if (compilation.parameters.contains(name)) continue;
    const std::vector<std::string_view> names(compilation.parameters.begin(), compilation.parameters.end());
    std::string hint = suggestion(name, names);
    if (hint.empty() && !names.empty()) hint = fmt::format("; it has {}", fmt::join(names, ", "));
    throw Error(fmt::format("-D {}: the script has no param called '{}'{}", name, name, hint));
  }
}

bool gives_seed(const Site& site) {
  return site.instruction->name == "RANDOM" &&
         std::ranges::any_of(site.inputs, [](const Site::Input& input) { return input.parameter->name == "seed"; });
}

}  // namespace

Program compile(Script script, const CompileOptions& options, KnownDefinitions* known) {
  Program program;
  try {
    std::deque<compiler::Unit> units = compiler::load_sources(std::move(script), options, program.files);
    if (options.earlier) compiler::recall(*options.earlier, units, program.files);
    compiler::Compilation compilation{program, options, units};
    compilation.add_routine("script");
    declare_procs_and_parameters(compilation);
    compile_earlier_parameters(compilation);
    compile_file(compilation, 0);
    compilation.script().emit({}, Op::leave);
    compile_earlier_procs(compilation);
    check_reads(compilation);
    program.gives_seeds = std::ranges::any_of(program.sites, gives_seed);
    program.warnings = misspelt_registers(compilation);
    if (known != nullptr) *known = compiler::remember(std::move(units), program.files);
  } catch (const compiler::Fault& fault) {
    throw ScriptError(program.files, fault.location, fault.what());
  }
  return program;
}

}  // namespace cnum
