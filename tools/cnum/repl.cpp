#include "tools/cnum/repl.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "tools/cnum/line_editor.h"
#include "tools/cnum/session.h"
#include "tools/cnum/signals.h"

namespace cnum {
namespace {

constexpr std::string_view kReplHelp = R"(Type statements of CDO, or an expression to see its value, which _ then holds.
A block or an open bracket goes on over several lines.

  help NAME    explains an instruction, a function, a library entry or a definition of yours
  help names   lists them all
  registers    lists what the registers hold
  Tab          completes names, options and files
  Ctrl-C       stops a statement, or drops what is typed; the registers stay
  Ctrl-D       leaves, as does exit

To begin:
  include ip.cdo
  RANDOM noise 64 64
  edge (noise > 0) 0 edges
  count(edges)
)";

class Repl {
 public:
  Repl(const CommandLine& line, std::ostream& out, std::ostream& errors)
      : line_(line), out_(out), errors_(errors), session_(line, out, errors) {}

  void run() {
    const SignalHandlers signals(machine());
    session_.draw_in_terminal(out_);
    LineEditor editor(
        {[&](const std::string& line) { return machine().names_for(line); }, [&] { return session_.serve_windows(); }});
    out_ << fmt::format("cnum {} on {}. Type help; Ctrl-D leaves.\n", version(), line_.options.backend) << std::flush;
    for (std::string entry;;) {
      const LineEditor::Line line = editor.read(entry.empty() ? "cnum> " : "  ... ");
      if (SignalHandlers::ask_to_end()) throw Interrupted();
      if (line.kind != LineEditor::Line::Kind::text) out_ << '\n' << std::flush;
      if (line.kind == LineEditor::Line::Kind::end && entry.empty()) return;
      entry += line.text;
      if (line.kind != LineEditor::Line::Kind::text) entry.clear();
      if (entry.empty() || kind_of_entry(entry) == EntryKind::unfinished) continue;
      if (!attempt(std::exchange(entry, ""))) return;
    }
  }

 private:
  Machine& machine() { return session_.machine(); }
  bool is_register(const std::string& name) { return std::ranges::count(machine().registers(), name) > 0; }

  // False if it asks to leave.
  bool attempt(const std::string& entry) {
    std::istringstream stream(entry);
    const std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
    const std::string command = words.empty() || is_register(words[0]) ? "" : words[0];
    if (words.size() == 1 && (command == "exit" || command == "quit")) return false;
    try {
      if (command == "help" && words.size() <= 2) {
        out_ << (words.size() == 1     ? std::string(kReplHelp)
                 : words[1] == "names" ? list_of_names()
                                       : machine().help_on(words[1]));
      } else if (command == "registers" && words.size() == 1) {
        for (const std::string& name : machine().registers())
          out_ << fmt::format("{:<12} {}\n", name, machine().describe(name));
      } else if (!words.empty()) {
        execute({entry, "<prompt>"}, words[0]);
      }
    } catch (const Interrupted&) {
      errors_ << "\ninterrupted; the registers are as the last whole statement left them\n";
    } catch (const std::exception& error) {
      out_.flush();
      errors_ << message_of(error) << '\n';
    }
    out_.flush();
    SignalHandlers::take();
    if (SignalHandlers::ask_to_end()) throw Interrupted();
    return true;
  }

  void execute(const Source& source, const std::string& first_word) {
    // `PRINT -1` and a call of a proc would parse as expressions too.
    const std::vector<std::string> names = machine().names_for(first_word);
    const bool is_call = !is_register(first_word) && std::ranges::any_of(names, [&](const std::string& name) {
      return name.size() == first_word.size() && strcasecmp(name.c_str(), first_word.c_str()) == 0;
    });
    if (is_call || kind_of_entry(source.text) != EntryKind::expression) {
      return session_.run([&] { machine().run(machine().compile(source), line_.arguments); });
    }
    session_.run([&] { machine().evaluate(source, "_"); });
    out_ << machine().describe("_") << '\n';
  }

  const CommandLine& line_;
  std::ostream& out_;
  std::ostream& errors_;
  Session session_;
};

}  // namespace

void run_repl(const CommandLine& line, std::ostream& out, std::ostream& errors) {
  if (!line.parameters.empty()) throw Error("-D sets a param of a script, and there is no script");
  CommandLine session = line;
  session.options.keeps_tables = true;
  Repl(session, out, errors).run();
}

}  // namespace cnum
