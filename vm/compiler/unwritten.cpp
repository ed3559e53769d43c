// Finds reads that are certain to fail. It errs on the side of silence: the VM catches the rest.
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "vm/compiler/compilation.h"
#include "vm/values/names.h"

namespace cnum::compiler {
namespace {

// What a proc does with one operand. Until the proc is looked at, it may write and needs nothing.
struct OperandUse {
  bool may_write = true;
  bool needs_value = false;
};

class ReadChecker {
 public:
  explicit ReadChecker(const Compilation& compilation)
      : compilation_(compilation),
        program_(compilation.program),
        set_elsewhere_(program_.routines[0].registers.size()) {
    for (const Routine& routine : program_.routines) {
      uses_.emplace_back(routine.operands);
      for (const Code& code : routine.code) {
        if (code.op == Op::store_global) set_elsewhere_[code.a] = true;
      }
    }
  }

  void check_all() {
    for (std::size_t reg = 0; reg < set_elsewhere_.size(); ++reg) {
      if (compilation_.options.registers.contains(program_.routines[0].registers[reg])) set_elsewhere_[reg] = true;
    }
    for (std::size_t routine = 1; routine < program_.routines.size(); ++routine) check(routine);
    const std::vector<bool> ever_written = check(0);
    for (std::size_t routine = 1; routine < program_.routines.size(); ++routine) {
      const std::vector<Code>& code = program_.routines[routine].code;
      for (int address = 0; address < std::ssize(code); ++address) {
        if (code[address].op == Op::load_global && !ever_written[code[address].a] &&
            program_.routines[0].registers[code[address].a] != kPi)
          fail(routine, address, 0, code[address].a);
      }
    }
  }

 private:
  template <class Visit>
  void for_operands(const Code& code, bool OperandUse::*use, Visit visit) const {
    if (code.op != Op::call) return;
    const ProcCall& call = program_.proc_calls[code.a];
    for (std::size_t i = 0; i < call.registers.size(); ++i) {
      if (uses_[call.routine][i].*use) visit(call.registers[i]);
    }
  }

  template <class Visit>
  void for_reads(const Code& code, Visit visit) const {
    if (code.op == Op::load) visit(code.a);
    for_operands(code, &OperandUse::needs_value, visit);
  }

  template <class Visit>
  void for_writes(const Code& code, Visit visit) const {
    if (code.op == Op::store || code.op == Op::set || code.op == Op::set_computed) visit(code.a);
    for_operands(code, &OperandUse::may_write, visit);
  }

  // Whether a loop can reach a write of `reg` and then `read`, without having passed `read` first.
  bool write_can_precede(const std::vector<Code>& code, int read, int reg) const {
    std::array<std::vector<bool>, 2> seen{std::vector<bool>(code.size()), std::vector<bool>(code.size())};
    std::vector<std::pair<int, bool>> waiting{{0, false}};
    while (!waiting.empty()) {
      const int address = waiting.back().first;
      bool written = waiting.back().second;
      waiting.pop_back();
      if (address == read && written) return true;
      if (address == read || seen[written ? 1 : 0][address]) continue;
      seen[written ? 1 : 0][address] = true;
      const Code& here = code[address];
      for_writes(here, [&](int target) { written |= target == reg; });
      if (info(here.op).a == OperandKind::target) waiting.emplace_back(here.a, written);
      if (here.op != Op::jump && here.op != Op::leave) waiting.emplace_back(address + 1, written);
    }
    return false;
  }

  // Returns which registers the routine may write.
  std::vector<bool> check(std::size_t number) {
    const Routine& routine = program_.routines[number];
    std::vector<bool> written = number == 0 ? set_elsewhere_ : std::vector<bool>(routine.registers.size());
    for (const Inheritance& inherited : routine.inherited) written[inherited.local] = true;
    std::vector<OperandUse> uses(routine.operands, {.may_write = false});
    bool is_unconditional = true;
    for (int address = 0; address < std::ssize(routine.code); ++address) {
      const Code& code = routine.code[address];
      for_reads(code, [&](int reg) {
        if (written[reg] || (reg >= routine.operands && routine.registers[reg] == kPi)) return;
        if (reg < routine.operands) {
          uses[reg].needs_value |= is_unconditional;
        } else if (!write_can_precede(routine.code, address, reg)) {
          fail(number, address, number, reg);
        } else {
          written[reg] = true;
        }
      });
      for_writes(code, [&](int reg) { written[reg] = true; });
      is_unconditional &= info(code.op).a != OperandKind::target;
    }
    for (int reg = 0; reg < routine.operands; ++reg) uses[reg].may_write = written[reg];
    uses_[number] = std::move(uses);
    return written;
  }

  // `reg` is a register of the routine `owner`.
  [[noreturn]] void fail(std::size_t routine, int address, std::size_t owner, int reg) const {
    const Routine& home = program_.routines[owner];
    const std::string& name = home.registers[reg];
    const Location& location = program_.routines[routine].code[address].location;
    if (name.ends_with(')'))
      throw Fault(location,
                  fmt::format("{} has a value only after the minimize of a fit that changes that register", name));
    std::vector<std::string_view> known(home.registers.begin(), home.registers.begin() + home.operands);
    for (const Code& code : home.code) for_writes(code, [&](int other) { known.push_back(home.registers[other]); });
    known.insert(known.end(), compilation_.parameters.begin(), compilation_.parameters.end());

    const std::map<int, const Parameter*>& places = compilation_.emitters[routine].word_places;
    if (const auto place = places.find(address); place != places.end()) {
      const Parameter& parameter = *place->second;
      known.insert(known.begin(), parameter.words.begin(), parameter.words.end());
      throw Fault(location, fmt::format("{} must be {}, and no register '{}' has been written{}", parameter.name,
                                        expectation(parameter), name, suggestion(name, known)));
    }
    known.insert(known.end(), compilation_.options.registers.begin(), compilation_.options.registers.end());
    const bool is_scripts = owner != 0 && compilation_.emitters.front().has_register(name);
    throw Fault(location,
                fmt::format("'{}' is read before it is written{}", name,
                            is_scripts ? "; a proc sees only its operands and the params" : suggestion(name, known)));
  }

  const Compilation& compilation_;
  const Program& program_;
  std::vector<bool> set_elsewhere_;  // The script's registers that are given, or that a proc writes through a `def`.
  std::vector<std::vector<OperandUse>> uses_;
};

}  // namespace

void check_reads(const Compilation& compilation) { ReadChecker(compilation).check_all(); }

}  // namespace cnum::compiler
