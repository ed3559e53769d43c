#include "tools/tables/overall.h"

#include <cnum/cnum.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <sstream>

#include "backends/base/temporary_folder.h"

namespace cnum::tables {
namespace {

namespace fs = std::filesystem;

struct Task {
  std::string_view name;
  std::string_view script;
  // The task is the lines from the first that starts so, up to the next that starts so. The rest makes or shows data.
  std::string_view from;
  std::string_view to;
  std::array<std::string_view, 2> printed_ms;  // On 4K and 256K PEs. A ? is the authors' own doubt.
};

constexpr std::array kTasks{
    Task{"1a-1b Zero crossings", "darpa-borders", "CONV", "OUTPUT", {"27", "0.60"}},
    Task{"1c Border lists", "darpa-borders", "downs =", "", {"2.49", "2.11"}},
    Task{"2 Labelling", "count-objects", "LABEL", "n =", {"15?", "3.36"}},
    Task{"3 Hough transform", "hough-lines", "HOUGH", "middle =", {"205", "14.3"}},
    Task{"4a Convex hull", "convex-hull", "proc take", "", {"2.52", "2.52"}},
    Task{"4b Voronoi diagram", "voronoi", "proc along_rows", "", {"1201", "30"}},
    Task{"4c Spanning tree", "spanning-tree", "NEW gap", "NEW table", {"14", "14"}},
    Task{"5 Visibility", "visibility", "proc cross", "proc add_corner", {"457", "13"}},
    Task{"6 Graph matching", "graph-matching", "proc search", "", {}},
    Task{"7 Cheapest path", "cheapest-path", "far =", "", {"373", "17?"}},
};

// The scripts write files.
class InScratchFolder {
 public:
  InScratchFolder() { fs::current_path(folder_.path()); }
  ~InScratchFolder() {
    std::error_code ignored;
    fs::current_path(before_, ignored);
  }

 private:
  fs::path before_ = fs::current_path();
  TemporaryFolder folder_;
};

// From 1. With no `start`, a line after the last.
std::ptrdiff_t line_of(const Source& source, std::string_view start, std::ptrdiff_t after) {
  std::istringstream lines(source.text);
  std::ptrdiff_t number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    if (number > after && !start.empty() && line.starts_with(start)) return number;
  }
  if (start.empty()) return number;
  throw Error(fmt::format("{} has no line that starts with '{}'", source.name, start));
}

double milliseconds_of(const Task& task, const fs::path& examples, int pes) {
  Source source = Source::from_file(examples / fmt::format("{}.cdo", task.script));
  if (task.script == "darpa-borders") source.parameters["listed"] = "1e9";
  std::ostringstream unread;
  Machine machine({.backend = "sim", .machine = fmt::format("glitch:{}", pes), .report = true, .out = &unread});
  machine.run(machine.compile(source), {"picture.png"});
  const std::ptrdiff_t from = line_of(source, task.from, 0);
  const std::ptrdiff_t to = line_of(source, task.to, from);
  const nlohmann::json report = nlohmann::json::parse(machine.report());
  double seconds = 0;
  for (const nlohmann::json& statement : report["statements"]) {
    if (statement["line"] >= from && statement["line"] < to) seconds += statement["machine_seconds"].get<double>();
  }
  return 1e3 * seconds;
}

std::string three_digits(double number) {
  return number >= 100 ? fmt::format("{:.0f}", number) : fmt::format("{:#.3g}", number);
}

}  // namespace

std::string overall_table(const fs::path& examples) {
  const fs::path folder = fs::absolute(examples);
  const InScratchFolder scratch;
  Machine drawer;
  drawer.run(drawer.compile({"INPUT $1 a color=gray\nRESIZE a a size=[512 512]\nOUTPUT picture.png a"}),
             {folder / "shapes.png"});
  std::string text =
      "## GLiTCH, overall: the DARPA benchmark, in ms\n\n"
      "Only 1a-1b follows the paper's methods, with fitted constants; on 4K PEs ours takes scan lines, which are "
      "cheaper than the paper's patches. For 1c to 3 the paper does not give its pictures, "
      "and ours is shapes.png at 512 x 512. For 4 to 7 it gives no method, and for 6 no time. So those ratios set two "
      "different programs side by side, and claim no agreement. Here a ? is the authors' own doubt.\n\n"
      "| Task | Script | 4K PEs | ours | ratio | 256K PEs | ours | ratio |\n|---|---|--:|--:|--:|--:|--:|--:|\n";
  for (const Task& task : kTasks) {
    text += fmt::format("| {} | {}.cdo |", task.name, task.script);
    for (std::size_t i = 0; const int pes : {4096, 262144}) {
      const std::string printed(task.printed_ms[i++]);
      const double ours = milliseconds_of(task, folder, pes);
      text += fmt::format(" {} | {} | {} |", printed.empty() ? "-" : printed, three_digits(ours),
                          printed.empty() ? "-" : three_digits(ours / std::stod(printed)));
    }
    text += "\n";
  }
  return text;
}

}  // namespace cnum::tables
