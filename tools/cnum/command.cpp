#include "tools/cnum/command.h"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "tools/cnum/repl.h"
#include "tools/cnum/session.h"
#include "tools/cnum/signals.h"

namespace cnum {
namespace {

constexpr int kRunFailed = 1;
constexpr int kWrongCall = 2;

Source read_script(const CommandLine& line) {
  if (line.script_text) return {*line.script_text, "<command line>"};
  if (line.script_file && *line.script_file != "-") return Source::from_file(*line.script_file);
  // By the stream that the process was given: /dev/stdin cannot be opened again when it is a socket or another user's.
  Source script = Source::from_stream(std::cin, "<stdin>");
  if (std::ferror(stdin) != 0) throw Error("cannot read the script from standard input");
  if (script.text.empty() && !line.arguments.empty()) {
    throw Error(fmt::format("no script: standard input is empty, and {} does not end in .cdo", line.arguments.front()));
  }
  return script;
}

// What a failure would mean by now.
struct Failure {
  int status = kWrongCall;
  bool is_told = true;  // Only one rank of a cluster tells it.
};

// Under mpirun, known before MPI starts.
bool is_first_process() {
  const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
  return rank == nullptr || std::string_view(rank) == "0";
}

void run_script(const CommandLine& line, std::ostream& out, std::ostream& errors, Failure& failure) {
  Session session(line, out, errors);
  failure.is_told = session.machine().rank() == 0;
  Source source = session.machine().read_once([&] { return read_script(line); });
  source.parameters = line.parameters;
  const CompiledScript script = session.machine().compile(source);
  if (line.disassemble && session.machine().rank() == 0) out << script.disassembly();
  if (line.topic && session.machine().rank() == 0) out << session.machine().help_on(*line.topic);
  if (line.check || line.disassemble || line.topic) return;
  script.check_arguments(line.arguments.size());
  failure.status = kRunFailed;
  const SignalHandlers signals(session.machine());
  session.run([&] { session.machine().run(script, line.arguments); });
  if (SignalHandlers::take()) throw Interrupted();
  // Only someone at a terminal is waited for.
  if (isatty(STDERR_FILENO) == 0 || !session.serve_windows()) return;
  errors << "cnum: done; close the window, or press q in it\n";
  while (session.serve_windows() && !SignalHandlers::take()) {
  }
  if (SignalHandlers::ask_to_end()) throw Interrupted();
}

void obey(const CommandLine& line, std::ostream& out, std::ostream& errors, Failure& failure) {
  if (line.answer) {
    if (is_first_process()) out << *line.answer;
  } else if (!line.script_text && !line.script_file && !line.check && !line.disassemble && isatty(STDIN_FILENO) != 0) {
    run_repl(line, out, errors);
  } else {
    run_script(line, out, errors, failure);
  }
  failure.status = kRunFailed;
  if (!out.flush()) throw Error("cannot write to standard output");
}

}  // namespace

int run_command(const std::vector<std::string>& words, std::ostream& out, std::ostream& errors) {
  Failure failure{.is_told = is_first_process()};
  try {
    obey(parse_command_line(words), out, errors, failure);
    return 0;
  } catch (const Interrupted&) {
    out.flush();
    errors << "cnum: interrupted\n";
    return kInterrupted;
  } catch (const std::exception& error) {
    out.flush();
    if (failure.is_told) errors << message_of(error) << '\n';
  }
  // mpirun gives the first status that is not 0, and at once ends the other ranks, whose message may not be out yet.
  return failure.is_told ? failure.status : 0;
}

}  // namespace cnum
