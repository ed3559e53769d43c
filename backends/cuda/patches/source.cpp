#include "backends/cuda/patches/source.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cuda/jit/prelude.h"

namespace cnum::cuda {
namespace {

// In the source, field 3 is the patch f3, node 7 is n7, and the cells around that are a7.
class StageWriter {
 public:
  using NodeId = minivm::NodeId;
  using Opcode = minivm::Opcode;

  StageWriter(const PatchProgram& program, const Layout& layout, const PhasedStage& stage)
      : program_(program), layout_(layout), stage_(stage) {}

  // A block that stores each result in the patch of that name.
  std::string write(const std::vector<std::string>& targets) {
    text_ = "{\n";
    for (const ir::FieldId field : stage_.mended_fields) text_ += fmt::format("tile.mend(f{}, call.outside);\n", field);
    for (std::size_t id = 0; id < stage_.is_kept.size(); ++id) {
      if (stage_.is_kept[id]) text_ += fmt::format("Patch n{};\n", id);
    }
    for (std::size_t number = 0; number < stage_.phases.size(); ++number) {
      write_loop(number, targets);
      write_exchange(stage_.phases[number]);
    }
    return text_ + "}\n";
  }

 private:
  void write_loop(std::size_t number, const std::vector<std::string>& targets) {
    text_ += "CNUM_EACH(r, kRows) {\n";
    if (number > 0) {
      for (const auto& [id, read] : stage_.phases[number - 1].offered) text_ += fmt::format("a{}.fetch(r);\n", id);
    }
    text_ += "CNUM_EACH(c, kCols) {\n";
    for (const NodeId id : stage_.phases[number].computed) {
      text_ += fmt::format("{}{} = {};\n", stage_.is_kept[id] ? "" : "const Real ", value(id), formula(id));
    }
    if (number + 1 == stage_.phases.size()) {
      // One result may be the field that another replaces.
      for (std::size_t i = 0; i < targets.size(); ++i) {
        text_ += fmt::format("const Real result{} = {};\n", i, value(stage_.graph.results[i]));
      }
      for (std::size_t i = 0; i < targets.size(); ++i) text_ += fmt::format("{}[r][c] = result{};\n", targets[i], i);
    }
    text_ += "}\n}\n";
  }

  void write_exchange(const Phase& phase) {
    for (const NodeId id : phase.mended) text_ += fmt::format("tile.mend(n{}, call.outside);\n", id);
    int place = 0;
    for (const auto& [id, read] : phase.offered) {
      if (stage_.graph.nodes[id].opcode == Opcode::parameter) {
        text_ += fmt::format("Patch n{0};\nCNUM_EACH(r, kRows) CNUM_EACH(c, kCols) n{0}[r][c] = {1};\n", id, value(id));
      }
      const auto [up, down, left, right] = read.reach;
      text_ += fmt::format("Around<{}, {}, {}, {}, {}, {}> a{}(tile, {});\n", up, down, left, right, read.has_corners,
                           place, id, patch(id));
      place += layout_.rim_rows(read);
    }
    if (place > 0) text_ += "tile.exchange();\n";
  }

  std::string number(ir::ParameterId parameter) const {
    if (parameter == minivm::kUnitWeight) return "Real(1)";
    if (program_.step->varies(parameter)) return fmt::format("varying[{}]", parameter - program_.step->first_varying);
    return fmt::format("call.numbers[{}]",
                       std::ranges::lower_bound(program_.numbers, parameter) - program_.numbers.begin());
  }

  std::string patch(NodeId id) const {
    const minivm::Node& node = stage_.graph.nodes[id];
    return node.opcode == Opcode::input ? fmt::format("f{}", stage_.reads[node.index]) : fmt::format("n{}", id);
  }

  std::string value(NodeId id) const {
    const minivm::Node& node = stage_.graph.nodes[id];
    if (node.opcode == Opcode::parameter) return number(node.index);
    return patch(id) + (node.opcode == Opcode::input || stage_.is_kept[id] ? "[r][c]" : "");
  }

  // Tap by tap, as the interpreter sums it.
  std::string sum(NodeId stencil, std::string start) const {
    const minivm::Node& node = stage_.graph.nodes[stencil];
    start = "[&] {\nReal sum = " + start + ";\n";
    for (const minivm::Weight& tap : stage_.graph.stencils[node.index]) {
      start += fmt::format("sum = maths::fma({}, a{}(r + {}, c + {}), sum);\n", number(tap.parameter), node.operands[0],
                           tap.down, tap.right);
    }
    return start + "return sum;\n}()";
  }

  std::string formula(NodeId id) const {
    const minivm::Node& node = stage_.graph.nodes[id];
    if (node.opcode == Opcode::bounded) return value(node.operands[0]);
    if (node.opcode == Opcode::stencil) {
      return sum(id, is_plain_neighbour(stage_.graph.stencils[node.index]) ? "-Real(0)" : "0");
    }
    const auto& [kind, absorbed, ids] = stage_.contractions[id];
    std::vector<std::string> operands(ids.size());
    std::ranges::transform(ids, operands.begin(), [&](NodeId operand) { return value(operand); });
    if (kind == Contraction::Kind::stencil_plus) return sum(absorbed, operands[0]);
    if (kind == Contraction::Kind::none) {
      const std::string name = node.opcode == Opcode::sat ? "maths::" : "cell::";
      return fmt::format("{}{}({})", name, cell_function(node.opcode).name, fmt::join(operands, ", "));
    }
    return fmt::format("maths::fma({}{}, {}, {}{})", kind == Contraction::Kind::minus_product ? "-" : "", operands[0],
                       operands[1], kind == Contraction::Kind::product_minus ? "-" : "", operands[2]);
  }

  const PatchProgram& program_;
  const Layout& layout_;
  const PhasedStage& stage_;
  std::string text_;
};

// MiniVM's own formulas.
std::string cell_functions() {
  std::string text = "#define CNUM_DRAW CNUM_DEVICE\n";
  text.append(draws_text()).append("namespace cell {\nnamespace std = maths;\n");
#define CNUM_DEFINE(opcode, spelling, operands, truth, formula, ...) \
  text += "CNUM_DEVICE Real " #opcode "(Real a, Real b = 0, Real c = 0) { return Real(" #formula "); }\n";
  CNUM_CELL_FUNCTIONS(CNUM_DEFINE)
#undef CNUM_DEFINE
  return text + "}\n";
}

constexpr std::string_view kConstants = R"(
using Real = {real};
constexpr int kRows = {rows}, kCols = {cols}, kWarps = {warps}, kRimRows = {rim_rows};
enum class Rule {{ fixed, {rules} }};
constexpr Rule kRule = Rule({rule});
constexpr bool kHasEdges = {has_edges}, kMirrors = {mirrors};
)";

constexpr std::string_view kKernel = R"(
static_assert(sizeof(Shared) <= {shared_bytes});

struct Arguments {{
  Frame frame;
  Source from[{loaded}];
  Real* to[{layers}][2];
  Real outside;
  {numbers}
}};

CNUM_KERNEL(Arguments, {threads}, {blocks}) {{
const Frame& frame = call.frame;
Tile tile(frame, thread);
const Real* varying = static_cast<const Real*>(frame.varying);
{constants}
for (int left = frame.rounds - 1;; --left) {{
const bool is_first = left == frame.rounds - 1;
{loads}
CNUM_NO_UNROLL
for (int steps = left > 0 ? frame.steps_a_round : frame.last_steps; steps > 0; --steps, varying += {varying}) {{
{stages}
}}
{stores}
if (left == 0) break;
meet_other_blocks(thread, frame.findings + kArrivals, Word(frame.rounds - left) * thread.blocks());
}}
{findings}
}}
)";

}  // namespace

KernelSource source_of(const PatchProgram& program, const Layout& layout) {
  const ir::Step& step = *program.step;
  std::string constants;
  std::string loads;
  std::string stores;
  std::string findings;
  for (std::size_t i = 0; i < program.loaded.size(); ++i) {
    const ir::FieldId field = program.loaded[i];
    constants += fmt::format("Patch f{};\n", field);
    if (field >= step.layers) {
      constants += fmt::format("tile.load(f{}, call.from[{}], call.outside);\n", field, i);
      continue;
    }
    loads += fmt::format(
        "tile.load(f{0}, is_first ? call.from[{0}] : tile.whole(call.to[{0}][(left + 1) & 1]), call.outside);\n", i);
    stores += fmt::format("tile.store(f{0}, call.to[{0}][left & 1]);\n", i);
    if (!step.is_exact) findings += fmt::format("if (frame.surveys) tile.survey(f{0}, {0});\n", i);
  }
  std::string stages;
  for (ir::FieldId field = 0; field < step.fields; ++field) {
    if (step.is_scratch(field)) stages += fmt::format("Patch f{};\n", field);
  }
  for (const PhasedStage& stage : program.stages) {
    std::vector<std::string> targets;
    targets.reserve(stage.writes.size());
    for (const ir::FieldId field : stage.writes) targets.push_back(fmt::format("f{}", field));
    stages += StageWriter(program, layout, stage).write(targets);
  }
  if (program.speed) {
    findings += "if (!frame.measures) return;\nPatch speeds;\n" +
                StageWriter(program, layout, *program.speed).write({"speeds"}) + "tile.measure(speeds);\n";
  }

  using fmt::arg;
  const std::size_t shared_bytes = shared_bytes_of(program, layout);
  std::string text(prelude());
  text += fmt::format(kConstants, arg("real", step.precision == Precision::f32 ? "float" : "double"),
                      arg("rows", layout.rows), arg("cols", layout.cols), arg("warps", layout.warps),
                      arg("rim_rows", rim_rows_of(program, layout)), arg("rules", fmt::join(Boundary::kWords, ", ")),
                      arg("rule", static_cast<int>(step.boundary.kind)), arg("has_edges", has_edges(program, layout)),
                      arg("mirrors", mirrors(program, layout)));
  text.append(frame_text()).append(maths_text()).append(cell_functions()).append(patches_text());
  text += fmt::format(
      kKernel, arg("shared_bytes", shared_bytes), arg("loaded", program.loaded.size()), arg("layers", step.layers),
      arg("numbers", program.numbers.empty() ? "" : fmt::format("Real numbers[{}];", program.numbers.size())),
      arg("threads", layout.threads()), arg("blocks", layout.blocks), arg("constants", constants), arg("loads", loads),
      arg("stages", stages), arg("varying", step.varying), arg("stores", stores), arg("findings", findings));
  return {std::move(text), layout.threads(), shared_bytes};
}

}  // namespace cnum::cuda
