#include "tools/cnum/command_line.h"

#include <fmt/format.h>
#include <strings.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdlib>

namespace cnum {
namespace {

// The options' values as they were typed.
struct Typed {
  std::vector<std::string> definitions;
  std::optional<std::string> backend, machine, dt, threads, device, precision, polarity, seed;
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
  for (const auto& [name, summary] : backend_summaries()) backend_help += fmt::format("\n  {:<14}{}", name, summary);

  app.set_help_flag();
  app.allow_extras();
  option("-e", line.script_text, "TEXT", "The script itself")->multi_option_policy(CLI::MultiOptionPolicy::Join);
  option("-f", line.script_file, "FILE", "A script with any name")->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  list("-D", typed.definitions, "NAME=VALUE", "Sets a param");
  list("-I", line.options.include_folders, "DIR", "A further folder for include");
  option("-b,--backend", typed.backend, "NAME", backend_help);
  option("--machine", typed.machine, "NAME",
         "What sim simulates: hap:4096 (the default), isp, glitch:4096, torus:32x32, scamp5, or a FILE.toml");
  app.add_flag("--execute-pes", line.options.execute_pes,
               "Has sim get its results from every PE of the machine, slowly");
  option("--threads", typed.threads, "N", "Threads of mc (default: all cores)");
  option("--device", typed.device, "N", "The GPU of cuda (default 0); under mpi:cuda, that of a machine's first rank");
  option("--dt", typed.dt, "X", "The step of networks that give none; by default each chooses its own");
  option("--precision", typed.precision, "f32|f64", "Of every cell (default f32)");
  option("--polarity", typed.polarity, "black|white", "The colour that is +1 in pictures (default black)");
  option("--seed", typed.seed, "N", "Gives other numbers to each RANDOM that has no seed=, and to the noise of scamp5");
  option("--report", line.report_file, "FILE.json", "Writes the time and the steps of each statement");
  app.add_flag("--progress", line.progress, "Gives a log a line of progress now and then, as a terminal always has");
  app.add_flag("--check", line.check, "Compiles the script, and runs nothing");
  app.add_flag("--disasm", line.disassemble, "Prints the bytecode, and runs nothing");
  app.add_flag_callback(
         "--viz", [&] { line.viz = true; }, "Shows networks live, slowly enough to watch")
      ->trigger_on_parse();
  app.add_flag_callback(
         "--noviz", [&] { line.viz = false; }, "No windows. By default a terminal gets those of SHOW and of long runs")
      ->trigger_on_parse();
  app.add_flag("--list", typed.list, "Lists the instructions, the functions and the standard library");
  app.add_flag("-h,--help", typed.help, "Prints this; with a NAME from --list or from the script, explains that");
  app.add_flag("--version", typed.version, "Prints the version");
}

bool is_number(const std::string& word) {
  char* end = nullptr;
  return std::isfinite(std::strtod(word.c_str(), &end)) && *end == '\0';
}

// What CLI11 did not take. A negative number is an argument; so is anything after `--`.
std::vector<std::string> positionals_of(const CLI::App& app) {
  std::vector<std::string> positionals;
  bool options_ended = false;
  for (const std::string& word : app.remaining()) {
    if (!options_ended && word == "--") {
      options_ended = true;
    } else if (options_ended || word == "-" || !word.starts_with('-') || is_number(word)) {
      positionals.push_back(word);
    } else {
      std::vector<std::string> names;
      for (const CLI::Option* option : app.get_options()) {
        for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
      }
      const std::string name = word.substr(0, word.find('='));
      const std::string hint = did_you_mean(name, names);
      throw Error(fmt::format("there is no option {}{}", name, hint.empty() ? "; cnum --help lists them" : hint));
    }
  }
  return positionals;
}

void apply_values(const Typed& typed, CommandLine& line) {
  Options& options = line.options;
  const bool asks_for_sim = typed.machine || options.execute_pes;
  if (asks_for_sim) options.backend = "sim";
  for (const auto& [name, text] : {std::pair("backend", typed.backend),
                                   {"machine", typed.machine},
                                   {"precision", typed.precision},
                                   {"polarity", typed.polarity},
                                   {"seed", typed.seed},
                                   {"dt", typed.dt},
                                   {"threads", typed.threads},
                                   {"device", typed.device}}) {
    if (text) options.set(name, *text);
  }
  if (asks_for_sim && options.backend != "sim")
    throw Error(fmt::format("--machine and --execute-pes are for -b sim, and not {}", options.backend));
  options.report = line.report_file.has_value();
  for (const std::string& definition : typed.definitions) {
    const std::size_t equals = definition.find('=');
    if (equals == std::string::npos) throw Error(fmt::format("-D {}: expected NAME=VALUE", definition));
    line.parameters[definition.substr(0, equals)] = definition.substr(equals + 1);
  }
}

bool names_script(const std::string& word) {
  return word == "-" || strcasecmp(word.c_str() + std::min(word.size(), word.rfind('.')), ".cdo") == 0;
}

std::string general_help(const CLI::App& app) {
  const std::string text = app.help();
  return "cnum runs CDO scripts: cellular neural networks and other work on grids of cells.\n\n"
         "Usage: cnum [options] [SCRIPT.cdo] [ARG...]\n"
         "       cnum [options] [ARG...] < SCRIPT.cdo\n"
         "       cnum [options]                  at a terminal: the interactive prompt\n"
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

  if (typed.help && line.arguments.size() == 2 && names_script(line.arguments.back()))
    std::swap(line.arguments[0], line.arguments[1]);
  if (typed.help && line.arguments.size() == 2 && names_script(line.arguments.front())) {
    line.topic = line.arguments.back();
  } else if (typed.help) {
    line.answer = line.arguments.empty() ? general_help(app) : help_on(line.arguments.front());
  }
  if (typed.list) line.answer = list_of_names();
  if (typed.version) line.answer = "cnum " + version() + "\n";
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
