#include "vm/runtime/number_code.h"

#include <algorithm>
#include <set>

#include "vm/instructions/functions.h"

namespace cnum {
namespace {

bool has_target(NumberOp op) {
  return op == NumberOp::jump || op == NumberOp::jump_unless || op == NumberOp::count_jump ||
         op == NumberOp::next_repeat;
}

bool finds_stack_empty(Op op) {
  return op == Op::statement || op == Op::jump || op == Op::next_repeat || op == Op::leave;
}

// Follows the bytecode with a stack of slots in place of values. A run of codes, from one empty stack to the next, is
// translated whole or not at all.
class NumberTranslator {
 public:
  NumberTranslator(NumberCode& out, const Program& program, const Routine& routine,
                   const std::vector<std::string>& arguments, bool is_observed)
      : out_(out), program_(program), routine_(routine), arguments_(arguments), is_observed_(is_observed) {}

  void translate() {
    out_.entries.assign(routine_.code.size(), -1);
    for (int address = 0; address < std::ssize(routine_.code);) address = translate_run(address);
    const std::size_t translated = out_.steps.size();
    for (std::size_t i = 0; i < translated; ++i) {
      if (has_target(out_.steps[i].op)) out_.steps[i].index = step_for(out_.steps[i].index);
    }
  }

 private:
  // Returns the address of the next run.
  int translate_run(int start) {
    const auto first_step = static_cast<int>(out_.steps.size());
    const int earlier_statement = statement_;
    while (!open_loops_.empty() && open_loops_.back().end <= start) open_loops_.pop_back();
    int address = start;
    if (routine_.code[start].op == Op::statement) {
      statement_ = start;
      address_ = ++address;
      if (is_observed_) add({.op = NumberOp::announce, .index = routine_.code[start].a});
    }
    address_ = address;
    stack_.clear();
    is_result_on_top_ = false;
    bool is_translated = true;
    do {
      is_translated = translate(address++);
    } while (is_translated && !stack_.empty());
    if (is_translated) {
      out_.entries[start] = first_step;
      return routine_.code[address - 1].op == Op::next_repeat ? address + 1 : address;
    }

    out_.steps.resize(first_step);
    out_.steps.push_back({.address = start, .statement = statement_ == start ? -1 : earlier_statement});
    for (const OpenLoop& loop : open_loops_) out_.loops[loop.index].has_only_steps = false;
    statement_ = -1;
    address = start + 1;
    while (address < std::ssize(routine_.code) && !finds_stack_empty(routine_.code[address].op)) ++address;
    return address;
  }

  bool translate(int address) {
    const Code& code = routine_.code[address];
    switch (code.op) {
      case Op::constant:
        return push(add_fixed(program_.constants[code.a]));
      case Op::argument:
        return push(add_fixed(Text{arguments_[code.a - 1], true}));
      case Op::load:
        return push(code.a);
      case Op::pick:
        return push(stack_.end()[-1 - code.a]);
      case Op::slide:
        stack_.erase(stack_.end() - 1 - code.a, stack_.end() - 1);
        note_use(stack_.back());
        return compute(NumberOp::copy, 1);
      case Op::apply: {
        const auto opcode = static_cast<minivm::Opcode>(code.a);
        const auto op = static_cast<NumberOp>(&minivm::cell_function(opcode) - minivm::kCellFunctions.data());
        for (const int slot : std::span(stack_).last(operand_count(opcode))) note_use(slot);
        return compute(op, operand_count(opcode));
      }
      case Op::function:
        return function(functions()[code.a].name, code.b);
      case Op::store:
      case Op::set_computed:
        note_use(code.a);
        if (!is_result_on_top_) return add({.op = NumberOp::copy, .to = code.a, .a = pop()});
        pop();
        out_.steps.back().to = code.a;
        return true;
      case Op::clear:
        return add({.op = NumberOp::clear, .to = code.a});
      case Op::jump:
        statement_ = -1;
        return add({.op = NumberOp::jump, .index = code.a});
      case Op::jump_unless:
        return add({.op = NumberOp::jump_unless, .a = pop(), .index = code.a});
      case Op::count_jump:
        return add({.op = NumberOp::count_jump, .to = code.b, .a = pop(), .index = code.a});
      case Op::begin_repeat: {
        const auto loop = static_cast<int>(out_.loops.size());
        add({.op = NumberOp::begin_repeat, .to = code.b, .a = pop(), .index = loop});
        out_.loops.emplace_back();
        open_loops_.push_back({loop, routine_.code[address + 1].a});
        return true;
      }
      case Op::next_repeat: {
        const Code& taker = routine_.code[address + 1];
        statement_ = -1;
        return add(
            {NumberOp::next_repeat, code.b, taker.op == Op::set ? taker.a : temporary(), address + 2, code.a, code.a});
      }
      case Op::call:
        for (const int reg : program_.proc_calls[code.a].registers) note_use(reg);
        return add({.op = NumberOp::call, .index = code.a});
      case Op::leave:
        statement_ = -1;
        return add({.op = NumberOp::leave});
      default:
        return false;
    }
  }

  bool function(std::string_view name, int operands) {
    if (name == "at") return compute(operands == 3 ? NumberOp::at : NumberOp::at_channel, operands);
    if (name == "height") return compute(NumberOp::height, operands);
    if (name == "width") return compute(NumberOp::width, operands);
    return name == "channels" && compute(NumberOp::channels, operands);
  }

  bool compute(NumberOp op, int count) {
    std::array<int, 4> operands{};
    std::ranges::copy(std::span(stack_).last(count), operands.begin());
    stack_.resize(stack_.size() - count);
    add({op, temporary(), operands[0], operands[1], operands[2], operands[3]});
    stack_.push_back(out_.steps.back().to);
    is_result_on_top_ = true;
    return true;
  }

  bool add(NumberStep step) {
    step.address = address_;
    step.statement = statement_;
    out_.steps.push_back(step);
    return true;
  }

  bool push(int slot) {
    stack_.push_back(slot);
    is_result_on_top_ = false;
    return true;
  }

  int pop() {
    const int slot = stack_.back();
    stack_.pop_back();
    if (!is_result_on_top_) note_use(slot);
    return slot;
  }

  int add_fixed(Value value) {
    out_.fixed.push_back(std::move(value));
    return static_cast<int>(routine_.registers.size() + out_.fixed.size()) - 1;
  }

  // For the value that is pushed next.
  int temporary() {
    while (temporaries_.size() <= stack_.size()) temporaries_.push_back(add_fixed(Number{}));
    return temporaries_[stack_.size()];
  }

  void note_use(int slot) {
    const auto fixed = slot - std::ssize(routine_.registers);
    if (fixed >= 0 && !is_image(out_.fixed[fixed])) return;
    for (OpenLoop& loop : open_loops_) {
      if (loop.used.insert(slot).second) out_.loops[loop.index].slots.push_back(slot);
    }
  }

  int step_for(int address) {
    if (out_.entries[address] >= 0) return out_.entries[address];
    out_.steps.push_back({.address = address});
    return static_cast<int>(out_.steps.size()) - 1;
  }

  struct OpenLoop {
    int index = 0;
    int end = 0;
    std::set<int> used;
  };

  NumberCode& out_;
  const Program& program_;
  const Routine& routine_;
  const std::vector<std::string>& arguments_;
  bool is_observed_;
  std::vector<int> stack_;
  bool is_result_on_top_ = false;  // Of the last step, which can then write it straight to a register.
  std::vector<int> temporaries_;   // One for each depth of the stack.
  std::vector<OpenLoop> open_loops_;
  int address_ = 0;
  int statement_ = -1;
};

}  // namespace

NumberCode::NumberCode(const Program& program, const Routine& routine, const std::vector<std::string>& arguments,
                       bool is_observed) {
  NumberTranslator(*this, program, routine, arguments, is_observed).translate();
}

}  // namespace cnum
