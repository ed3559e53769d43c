#include "vm/bytecode/disassembler.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "vm/instructions/functions.h"
#include "vm/values/printing.h"

namespace cnum {
namespace {

class Disassembler {
 public:
  explicit Disassembler(const Program& program) : program_(program) { reach(0); }

  std::string text() {
    std::string text;
    for (std::size_t next = 0; next < order_.size(); ++next) {  // Listing a routine may reach more.
      const Routine& routine = program_.routines[order_[next]];
      text += fmt::format("{}{}({}):\n", next == 0 ? "" : "\n", routine.name,
                          fmt::join(routine.registers.begin(), routine.registers.begin() + routine.operands, " "));
      for (std::size_t address = 0; address < routine.code.size(); ++address) {
        const Code& code = routine.code[address];
        const OpInfo& op = info(code.op);
        std::string line = fmt::format("{:5}  {:<14}", address, op.name);
        for (const std::string& part : {operand(routine, op.a, code.a), operand(routine, op.b, code.b)}) {
          if (!part.empty()) line += " " + part;
        }
        text += line.erase(line.find_last_not_of(' ') + 1) + "\n";
      }
    }
    return text;
  }

 private:
  const std::string& reach(int routine) {
    if (reached_.insert(routine).second) order_.push_back(routine);
    return program_.routines[routine].name;
  }

  std::string constant(const Value& value) {
    if (const auto* formula = std::get_if<Formula>(&value)) return "{" + reach(formula->routine) + "}";
    if (const auto* text = std::get_if<Text>(&value)) return '"' + text->text + '"';
    if (const auto* matrix = std::get_if<MatrixPtr>(&value)) return matrix_literal(**matrix);
    return describe(value);
  }

  static std::string site(const Site& site) {
    std::string text(site.instruction->name);
    for (const Site::Input& input : site.inputs) text += fmt::format(" {}", input.parameter->name);
    if (!site.outputs.empty()) text += " ->";
    for (const Parameter* output : site.outputs) text += fmt::format(" {}", output->name);
    return text;
  }

  std::string operand(const Routine& routine, OperandKind kind, int value) {
    switch (kind) {
      case OperandKind::none:
        return {};
      case OperandKind::number:
        return std::to_string(value);
      case OperandKind::reg:
        return value < 0 ? "" : routine.registers[value];
      case OperandKind::global:
        return program_.routines.front().registers[value];
      case OperandKind::constant:
        return constant(program_.constants[value]);
      case OperandKind::statement: {
        const Location& location = program_.statements[value].location;
        return fmt::format("{}:{}", program_.files[location.file].name, location.line);
      }
      case OperandKind::cell_function:
        return std::string(minivm::cell_function(static_cast<minivm::Opcode>(value)).name);
      case OperandKind::function:
        return std::string(functions()[value].name);
      case OperandKind::site:
        return site(program_.sites[value]);
      case OperandKind::proc_call: {
        std::string text = reach(program_.proc_calls[value].routine);
        for (const int reg : program_.proc_calls[value].registers) text += " " + routine.registers[reg];
        return text;
      }
      case OperandKind::target:
        return fmt::format("@{}", value);
    }
    return {};
  }

  const Program& program_;
  std::set<int> reached_;
  std::vector<int> order_;
};

}  // namespace

std::string disassemble(const Program& program) { return Disassembler(program).text(); }

}  // namespace cnum
