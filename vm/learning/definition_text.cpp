#include "vm/learning/definition_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>

#include "backends/base/error.h"

namespace cnum::learning {
namespace {

using minivm::Opcode;

std::string matrix_text(const Matrix& matrix) {
  std::vector<std::string> rows;
  for (auto row = matrix.entries.begin(); row != matrix.entries.end(); row += matrix.width) {
    rows.push_back(fmt::format("{}", fmt::join(row, row + matrix.width, " ")));
  }
  return fmt::format("[{}]", fmt::join(rows, "; "));
}

std::string constant_text(double value) {
  if (std::isnan(value)) return "(0 / 0)";
  if (std::isinf(value)) return value > 0 ? "(1 / 0)" : "(-1 / 0)";
  return fmt::format(fmt::runtime(std::signbit(value) ? "({})" : "{}"), value);
}

std::string stencil_text(const Taps& taps, const std::string& operand) {
  const int radius = reach_of(taps).widest();
  const Index side = 2 * radius + 1;
  Matrix matrix{side, side, std::vector<double>(side * side)};
  for (const Tap& tap : taps) matrix.entries[(tap.down + radius) * side + tap.right + radius] = tap.weight;
  return fmt::format("stencil({}, {})", matrix_text(matrix), operand);
}

std::string function_text(Opcode opcode, const std::vector<std::string>& operands) {
  const std::string_view spelling = minivm::cell_function(opcode).spelling;
  if (opcode == Opcode::bipolar) return fmt::format("({} ? 1 : -1)", operands[0]);
  if (opcode == Opcode::select) return fmt::format("({} ? {} : {})", operands[0], operands[1], operands[2]);
  if (opcode == Opcode::negate || opcode == Opcode::logical_not) return fmt::format("({} {})", spelling, operands[0]);
  const bool is_infix =
      std::isalpha(spelling.front()) == 0 || opcode == Opcode::logical_and || opcode == Opcode::logical_or;
  if (is_infix) return fmt::format("({} {} {})", operands[0], spelling, operands[1]);
  return fmt::format("{}({})", spelling, fmt::join(operands, ", "));
}

std::string output_text(const minivm::Program& program) {
  constexpr std::size_t kMostBytes = 1 << 20;  // Each `dup` of a postfix function may double the text.
  std::vector<std::string> texts;
  std::size_t bytes = 0;
  for (const minivm::Node& node : program.nodes) {
    std::vector<std::string> operands(operand_count(node.opcode));
    for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = texts[node.operands[i]];
    texts.push_back(node.opcode == Opcode::input       ? "x"
                    : node.opcode == Opcode::parameter ? constant_text(program.parameters[node.index])
                    : node.opcode == Opcode::stencil
                        ? stencil_text(taps_of(program.stencils[node.index], program.parameters), operands[0])
                        : function_text(node.opcode, operands));
    if ((bytes += texts.back().size()) > kMostBytes) throw Error("the output function is too long for save=");
  }
  return texts[program.results.front()];
}

std::string boundary_text(const Boundary& boundary) {
  if (boundary.kind == Boundary::Kind::fixed) return fmt::format("{}", boundary.value);
  return std::string(Boundary::kWords[static_cast<std::size_t>(boundary.kind) - 1]);
}

}  // namespace

std::string definition_text(const std::string& name, const Gene& gene, const Weights& weights, double dt, double time,
                            std::string_view binary, const std::map<std::string_view, Boundary>& boundary) {
  std::string text = "def " + name;
  if (gene.output) text += " { y = " + output_text(*gene.output) + " }";
  text += fmt::format(" z={} A={} B={}", weights.z.entries.front(), matrix_text(weights.feedback),
                      matrix_text(weights.control));
  for (const auto& [option, value] : boundary) text += fmt::format(" {}={}", option, boundary_text(value));
  text += fmt::format(" dt={} time={}", dt, time);
  if (gene.stepping.method != Method::euler)
    text += gene.stepping.method == Method::heun ? " method=heun" : " method=rk4";
  if (const auto* bias = std::get_if<double>(&gene.bias); bias != nullptr && *bias != 0)
    text += fmt::format(" bias={}", *bias);
  if (binary != "none") text += fmt::format(" binary={}", binary);
  if (gene.bits) text += fmt::format(" bits={}", *gene.bits);
  if (gene.mismatch) text += fmt::format(" mismatch={} seed={}", gene.mismatch->sigma, gene.mismatch->seed);
  return text + "\n";
}

}  // namespace cnum::learning
