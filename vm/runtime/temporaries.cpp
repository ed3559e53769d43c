// Finds the assignments in a loop whose result is read by just one expression of that loop, later in the same round.
// This only guesses where deferring an image pays: any other reader still gets its cells.
#include <map>
#include <set>
#include <vector>

#include "vm/runtime/interpreter.h"

namespace cnum {
namespace {

// Marks the stores of one loop, which is the code from `first` up to the jump back at `last`.
void mark_loop(const Program& program, const Routine& routine, int first, int last, std::vector<bool>& marks) {
  struct Use {
    std::vector<int> stores;
    std::set<int> readers;  // The address of each statement.
    bool needs_cells = false;
  };
  std::map<int, Use> uses;
  int statement = first;
  bool is_expression = false;
  for (int address = first; address < last; ++address) {
    const Code& code = routine.code[address];
    if (code.op == Op::statement) {
      const std::string& name = program.statements[code.a].name;
      statement = address;
      is_expression = name == "=" || name == "where" || name == "if" || name == "PRINT";
    } else if (code.op == Op::store) {
      uses[code.a].stores.push_back(address);
      uses[code.a].needs_cells |= !is_expression;
    } else if (code.op == Op::load) {
      const Op next = routine.code[address + 1].op;
      uses[code.a].readers.insert(statement);
      uses[code.a].needs_cells |= !is_expression || next == Op::store || next == Op::begin_where;
    } else if (code.op == Op::call) {
      for (const int reg : program.proc_calls[code.a].registers) uses[reg].needs_cells = true;
    }
  }
  for (const auto& [reg, use] : uses) {
    if (use.needs_cells || use.stores.size() != 1 || use.readers.size() != 1) continue;
    if (use.stores.front() < *use.readers.begin()) marks[use.stores.front()] = true;
  }
}

}  // namespace

bool Interpreter::stores_temporary(const Frame& frame) {
  if (!frame.masks.empty() || !backend().joins_maps()) return false;
  const Routine& routine = frame.routine;
  const auto [entry, is_new] =
      kept<std::map<const Routine*, std::vector<bool>>>().try_emplace(&routine, routine.code.size());
  for (int last = 0; is_new && last < std::ssize(routine.code); ++last) {
    const Code& code = routine.code[last];
    if (code.op == Op::jump && code.a < last) mark_loop(program_, routine, code.a, last, entry->second);
  }
  return entry->second[frame.next - 1];
}

}  // namespace cnum
