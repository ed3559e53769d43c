#include "tools/cnum/command.h"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <new>

#include "tools/cnum/command_line.h"
#include "vm/bytecode/disassembler.h"
#include "vm/runtime/cost_table.h"
#include "vm/runtime/machine.h"

namespace cnum {
namespace {

constexpr int kRunFailed = 1;
constexpr int kWrongCall = 2;

// By the stream that the process was given: /dev/stdin cannot be opened again when it is a socket or another user's.
std::string read_standard_input() {
  std::string text;
  std::array<char, 1 << 16> block;
  while (std::cin.read(block.data(), block.size()).gcount() > 0) {
    text.append(block.data(), std::cin.gcount());
    if (text.size() > kMaxScriptBytes)
      throw Error(fmt::format("the script is longer than the limit of {} MiB", kMaxScriptBytes >> 20));
  }
  if (std::ferror(stdin) != 0) throw Error("cannot read the script from standard input");
  return text;
}

Script read_script(const CommandLine& line) {
  if (line.script_text) return {"<command line>", *line.script_text};
  if (line.script_file && *line.script_file != "-") {
    return {*line.script_file, io::read_bytes(*line.script_file, kMaxScriptBytes), *line.script_file};
  }
  if (!line.script_file && isatty(STDIN_FILENO) != 0) {
    throw Error("no script: name a .cdo file first, use -e TEXT, or send one to standard input; cnum --help has more");
  }
  Script script{"<stdin>", read_standard_input()};
  if (script.text.empty() && !line.arguments.empty()) {
    throw Error(fmt::format("no script: standard input is empty, and {} does not end in .cdo", line.arguments.front()));
  }
  return script;
}

void execute(const Program& program, const CommandLine& line, std::ostream& out, std::ostream& errors) {
  if (line.viz) errors << "cnum: warning: this version has no windows, so --viz shows nothing\n";
  const std::unique_ptr<Backend> backend = line.backend->make(line.backend_options);
  const Accountant* accountant = backend->accountant();
  const std::optional<SimulatedMachine> machine = accountant != nullptr ? accountant->machine() : std::nullopt;
  Report report(program, *backend);
  run(program, {*backend, out, line.settings, line.arguments, line.report_file || machine ? &report : nullptr, errors});
  out.flush();  // The report may go to standard output too.
  if (line.report_file) io::write_text(*line.report_file, report.json());
  if (machine) errors << cost_table(report, *machine);
}

// Sets `status` to what a failure from there on would mean.
void obey(const CommandLine& line, std::ostream& out, std::ostream& errors, int& status) {
  if (line.answer) {
    out << *line.answer;
  } else {
    const Program program = compile(read_script(line), line.compile_options);
    if (line.disassemble) out << disassemble(program);
    if (!line.check && !line.disassemble) {
      check_arguments(program, line.arguments.size());
      status = kRunFailed;
      execute(program, line, out, errors);
    }
  }
  status = kRunFailed;
  if (!out.flush()) throw Error("cannot write to standard output");
}

}  // namespace

int run_command(const std::vector<std::string>& words, std::ostream& out, std::ostream& errors) {
  int status = kWrongCall;
  std::string message;
  try {
    obey(parse_command_line(words), out, errors, status);
    return 0;
  } catch (const ScriptError& error) {
    message = error.what();
  } catch (const std::bad_alloc&) {
    message = "cnum: error: out of memory";
  } catch (const std::exception& error) {
    message = fmt::format("cnum: error: {}", error.what());
  }
  out.flush();
  errors << message << '\n';
  return status;
}

}  // namespace cnum
