#include "tools/cnum/command_line.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "tools/cnum/help.h"
#include "vm/values/names.h"

namespace cnum {
namespace {

constexpr int kMostThreads = 4096;

// The options' values as they were typed.
struct Typed {
  std::vector<std::string> definitions;
  std::vector<std::string> folders;
  std::optional<std::string> backend, machine, dt, threads, precision, polarity;
  bool help = false;
  bool list = false;
  bool version = false;
};

void declare(CLI::App& app, Typed& typed, CommandLine& line) {
  const auto option = [&](const std::string& names, std::optional<std::string>& value, const std::string& type,
                          const std::string& help) {
    return app
        .add_option_function<std::string>(
            names, [&](const std::string& text) { value = text; }, help)
        ->type_name(type)
        ->take_last();
  };
  const auto list = [&](const std::string& names, std::vector<std::string>& values, const std::string& type,
                        const std::string& help) {
    app.add_option_function<std::string>(
           names, [&](const std::string& text) { values.push_back(text); }, help)
        ->type_name(type)
        ->trigger_on_parse();
  };
  std::string backend_help = "Where to compute; the first is the default:";
  for (const BackendEntry& entry : backends()) backend_help += fmt::format("\n  {:<9}{}", entry.name, entry.summary);

  app.set_help_flag();
  app.allow_extras();
  option("-e", line.script_text, "TEXT", "The script itself")->multi_option_policy(CLI::MultiOptionPolicy::Join);
  option("-f", line.script_file, "FILE", "A script with any name")->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  list("-D", typed.definitions, "NAME=VALUE", "Sets a param");
  list("-I", typed.folders, "DIR", "A further folder for include");
  option("-b,--backend", typed.backend, "NAME", backend_help);
  option("--machine", typed.machine, "NAME",
         "What sim simulates: hap:4096 (the default), isp, glitch:4096, torus:32x32, ...");
  app.add_flag("--execute-pes", line.backend_options.executes_pes,
               "Has sim get its results from every PE of the machine, slowly");
  option("--threads", typed.threads, "N", "Threads of mc (default: all cores)");
  option("--dt", typed.dt, "X", "The step of networks that give none (default 0.1)");
  option("--precision", typed.precision, "f32|f64", "Of every cell (default f32)");
  option("--polarity", typed.polarity, "black|white", "The colour that is +1 in pictures (default black)");
  option("--report", line.report_file, "FILE.json", "Writes the time and the steps of each statement");
  app.add_flag("--check", line.check, "Compiles the script, and runs nothing");
  app.add_flag("--disasm", line.disassemble, "Prints the bytecode, and runs nothing");
  app.add_flag("--noviz")->description("No live windows, as is always so in this version");
  app.add_flag("--viz", line.viz, "Asks for live windows");
  app.add_flag("--list", typed.list, "Lists the instructions, the functions and the standard library");
  app.add_flag("-h,--help", typed.help, "Prints this; with a NAME from --list, explains that");
  app.add_flag("--version", typed.version, "Prints the version");
}

// What CLI11 did not take. A negative number is an argument; so is anything after `--`.
std::vector<std::string> positionals_of(const CLI::App& app) {
  std::vector<std::string> positionals;
  bool options_ended = false;
  for (const std::string& word : app.remaining()) {
    if (!options_ended && word == "--") {
      options_ended = true;
    } else if (options_ended || word == "-" || !word.starts_with('-') || parse_number(word)) {
      positionals.push_back(word);
    } else {
      std::vector<std::string> names;
      for (const CLI::Option* option : app.get_options()) {
        for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
      }
      const std::string name = word.substr(0, word.find('='));
      const std::string hint = suggestion(name, {names.begin(), names.end()});
      throw Error(fmt::format("there is no option {}{}", name, hint.empty() ? "; cnum --help lists them" : hint));
    }
  }
  return positionals;
}

// The value of an option that is described as an instruction's would be.
Value checked(const Parameter& parameter, const std::string& text) {
  const std::optional<double> number = parse_number(text);
  Value value = number ? Value(Number{*number}) : Value(Text{text});
  check_value(parameter, value);
  return value;
}

// The first word is the default.
std::string_view chosen(std::string_view option, const std::optional<std::string>& text,
                        std::vector<std::string_view> words) {
  const Parameter parameter{.name = option, .type = Type::word, .words = std::move(words)};
  if (!text) return parameter.words.front();
  checked(parameter, *text);
  return word_for(parameter, *text).value();
}

void apply_values(const Typed& typed, CommandLine& line) {
  std::vector<std::string_view> names;
  for (const BackendEntry& entry : backends()) names.push_back(entry.name);
  const bool asks_for_sim = typed.machine || line.backend_options.executes_pes;
  const std::string_view backend = asks_for_sim && !typed.backend ? "sim" : chosen("--backend", typed.backend, names);
  if (asks_for_sim && backend != "sim")
    throw Error(fmt::format("--machine and --execute-pes are for -b sim, and not {}", backend));
  line.backend = &*std::ranges::find(backends(), backend, &BackendEntry::name);
  if (typed.machine) check_machine(line.backend_options.machine = *typed.machine);
  if (chosen("--precision", typed.precision, {"f32", "f64"}) == "f64") line.settings.precision = Precision::f64;
  if (chosen("--polarity", typed.polarity, {"black", "white"}) == "white")
    line.settings.levels = {.black = -1, .white = 1};
  if (typed.dt)
    line.settings.dt = *number_in(checked({.name = "--dt", .type = Type::number, .range = kPositive}, *typed.dt));
  if (typed.threads) {
    const Parameter threads{.name = "--threads", .type = Type::whole, .range = {1, kMostThreads}};
    line.backend_options.threads = static_cast<int>(*number_in(checked(threads, *typed.threads)));
  }
  line.compile_options.include_folders.assign(typed.folders.begin(), typed.folders.end());
  for (const std::string& definition : typed.definitions) {
    const std::size_t equals = definition.find('=');
    if (equals == std::string::npos) throw Error(fmt::format("-D {}: expected NAME=VALUE", definition));
    line.compile_options.parameters[definition.substr(0, equals)] = definition.substr(equals + 1);
  }
}

bool names_script(std::string_view word) {
  constexpr std::string_view kEnding = ".cdo";
  return word == "-" ||
         (word.size() >= kEnding.size() && same_in_any_case(word.substr(word.size() - kEnding.size()), kEnding));
}

std::string general_help(const CLI::App& app) {
  const std::string text = app.help();
  return "cnum runs CDO scripts: cellular neural networks and other work on grids of cells.\n\n"
         "Usage: cnum [options] [SCRIPT.cdo] [ARG...]\n"
         "       cnum [options] [ARG...] < SCRIPT.cdo\n"
         "The script reads the arguments as $1, $2, ...\n\n" +
         text.substr(text.find("Options:"));
}

}  // namespace

CommandLine parse_command_line(const std::vector<std::string>& words) {
  CommandLine line;
  Typed typed;
  CLI::App app;
  declare(app, typed, line);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    throw Error(error.what());
  }
  line.arguments = positionals_of(app);
  apply_values(typed, line);
  if (line.script_text && line.script_file) throw Error("there are two scripts: one after -e, and one after -f");

  if (typed.help) line.answer = line.arguments.empty() ? general_help(app) : help_on(line.arguments.front());
  if (typed.list) line.answer = list_of_names();
  if (typed.version) line.answer = "cnum " CNUM_VERSION "\n";
  if (!line.answer && !line.arguments.empty() && names_script(line.arguments.front())) {
    if (line.script_text || line.script_file) {
      throw Error(fmt::format("there are two scripts: {}, and the one after {}", line.arguments.front(),
                              line.script_text ? "-e" : "-f"));
    }
    line.script_file = line.arguments.front();
    line.arguments.erase(line.arguments.begin());
  }
  return line;
}

}  // namespace cnum
