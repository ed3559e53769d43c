#include "vm/runtime/number_machine.h"

#include <algorithm>
#include <cmath>

#include "backends/base/interrupts.h"
#include "vm/runtime/interpreter.h"

namespace cnum {
namespace {

using minivm::Opcode;

[[gnu::noinline]] bool read_spelt(const Value& value, Number& number) {
  const std::optional<double> spelt = number_in(value);
  if (spelt) number = {*spelt};
  return spelt.has_value();
}

// The value as a number, or null. An argument that spells one is put in `spare`.
const Number* as_number(const Value& value, Number& spare) {
  if (const auto* number = std::get_if<Number>(&value)) [[likely]]
    return number;
  return read_spelt(value, spare) ? &spare : nullptr;
}

// A number needs no destructor, and the variant's own would cost as much as a step.
void clear(Value& value) {
  if (std::holds_alternative<Number>(value) || is_unwritten(value)) [[likely]] {
    std::construct_at(&value);
  } else {
    value = {};
  }
}

// An image is left to the bytecode, as a mask may let a number fill some of its cells.
bool put(Value& to, double value, bool truth = false, bool single = false, bool counts = false) {
  auto* number = std::get_if<Number>(&to);
  if (number == nullptr) [[unlikely]] {
    if (!is_unwritten(to)) return false;
    number = std::get_if<Number>(std::construct_at(&to, Number{}));  // As in clear().
  }
  number->value = value;
  number->truth = truth;
  number->single = single;
  number->counts = counts;
  return true;
}

bool is_whole_within(double number, double least, double most) {
  return number >= least && number <= most && static_cast<double>(static_cast<Index>(number)) == number;
}

// The bits of floored_modulo(), mostly without std::fmod, which is several times slower. The remainder by the right
// quotient is exact, and a quotient that was rounded up leaves a negative one.
double quick_modulo(double a, double b) {
  const double quotient = std::abs(a) / b;
  if (b > 0 && quotient < kCount.most) {
    const double remainder = std::fma(-static_cast<double>(static_cast<Index>(quotient)), b, std::abs(a));
    if (remainder >= 0 && a > 0) return remainder;
    if (remainder >= 0) return remainder == 0 ? std::copysign(0.0, a) : b - remainder;
  }
  return minivm::floored_modulo(a, b);
}

// As Tracer::apply() on numbers.
template <Opcode opcode>
bool apply_step(const NumberStep& step, Value* const* slots, std::array<Number, 3>& spare) {
  constexpr int kOperands = minivm::operand_count(opcode);
  const Number* a = as_number(*slots[step.a], spare[0]);
  const Number* b = kOperands > 1 ? as_number(*slots[step.b], spare[1]) : a;
  const Number* c = kOperands > 2 ? as_number(*slots[step.c], spare[2]) : a;
  if (a == nullptr || b == nullptr || c == nullptr) return false;

  double result = 0;
  if constexpr (opcode == Opcode::modulo) {
    result = quick_modulo(a->value, b->value);
  } else {
    result = minivm::apply(opcode, a->value, b->value, c->value);
  }
  bool truth = minivm::cell_function(opcode).gives_truth;
  if (opcode == Opcode::select) truth = b->truth && c->truth;
  if (opcode == Opcode::min || opcode == Opcode::max || opcode == Opcode::clamp)
    truth = a->truth && b->truth && c->truth;
  const bool counts = (opcode == Opcode::add || opcode == Opcode::subtract) && (a->counts || b->counts) &&
                      std::isfinite(result) && result == std::floor(result);
  return put(*slots[step.to], result, truth, false, counts);
}

[[gnu::noinline]] bool copy_text(const Value& from, Value& to) {
  if (!std::holds_alternative<Text>(from) || is_image(to)) return false;
  to = from;
  return true;
}

bool copy_step(const Value& from, Value& to) {
  if (const auto* number = std::get_if<Number>(&from)) [[likely]]
    return put(to, number->value, number->truth, number->single, number->counts);
  return copy_text(from, to);
}

// A whole number from 0 to `most`; else -1.
Index whole_in(const Value& value, double most) {
  Number spare;
  const Number* number = as_number(value, spare);
  return number != nullptr && is_whole_within(number->value, 0, most) ? static_cast<Index>(number->value) : -1;
}

bool at_step(const NumberStep& step, Value* const* slots) {
  const auto* image = std::get_if<Image>(slots[step.a]);
  const auto* matrix = std::get_if<MatrixPtr>(slots[step.a]);
  if (image == nullptr && matrix == nullptr) return false;
  const Shape shape = image != nullptr ? image->array->shape() : Shape{(*matrix)->height, (*matrix)->width};
  const auto place = [&](int slot, Index count) { return whole_in(*slots[slot], static_cast<double>(count - 1)); };
  const Index only_channel = shape.channels == 1 ? 0 : -1;
  const Region cell{step.op == NumberOp::at ? only_channel : place(step.index, shape.channels),
                    place(step.b, shape.height), place(step.c, shape.width)};
  if (cell.channel < 0 || cell.row < 0 || cell.col < 0) return false;
  if (matrix != nullptr) return put(*slots[step.to], (*matrix)->entries[cell.row * shape.width + cell.col]);
  return with_cell_type(image->array->precision(), [&]<class Cell>(Cell value) {
    image->array->read(cell, &value);
    return put(*slots[step.to], value, image->truth, std::is_same_v<Cell, float>);
  });
}

bool size_step(const NumberStep& step, Value* const* slots, Index Shape::*side) {
  const std::optional<Shape> shape = shape_of(*slots[step.a]);
  return shape && put(*slots[step.to], static_cast<double>((*shape).*side));
}

bool count_step(const NumberStep& step, Value* const* slots, bool& again) {
  const Index count = whole_in(*slots[step.a], kCount.most);
  const auto* counter = std::get_if<Number>(slots[step.to]);
  const double taken = counter != nullptr ? counter->value : 0;
  again = taken < static_cast<double>(count);
  return count >= 0 && put(*slots[step.to], again ? taken + 1 : 0);
}

// A loop that may compute images is begun by the interpreter, which may have a better way to run it.
bool begin_repeat_step(const NumberStep& step, Value* const* slots, const NumberCode::Loop& loop) {
  const auto holds_image = [&](int slot) {
    return !std::holds_alternative<Number>(*slots[slot]) && is_image(*slots[slot]);
  };
  const Index count = whole_in(*slots[step.a], kCount.most);
  return count >= 0 && loop.has_only_steps && std::ranges::none_of(loop.slots, holds_image) &&
         put(*slots[step.to], 0) && put(*slots[step.to + 1], static_cast<double>(count));
}

}  // namespace

// The report, and with it the cost model, sees each statement apart, and ranks meet at each.
NumberMachine::NumberMachine(const Program& program, const Environment& environment, std::deque<Frame>& frames,
                             std::function<void(const ProcCall&)> enter_proc)
    : program_(program),
      environment_(environment),
      frames_(frames),
      enter_proc_(std::move(enter_proc)),
      is_usable_(environment.report == nullptr && environment.backend.communicator().size() == 1),
      translations_(program.routines.size()) {
  for (int routine = 0; routine < std::ssize(program.routines); ++routine)
    numbers_of_routines_[&program.routines[routine]] = routine;
}

void NumberMachine::Translation::add_fixed_slots(std::vector<Value*>& slots) {
  slots.reserve(slots.size() + code.fixed.size());
  for (Value& value : code.fixed) slots.push_back(&value);
}

[[gnu::noinline]] void NumberMachine::Translation::add_locals() {
  auto fresh = std::make_unique<Locals>(Locals{std::vector<Value>(routine.registers.size())});
  for (Value& value : fresh->own) fresh->slots.push_back(&value);
  add_fixed_slots(fresh->slots);
  locals.push_back(std::move(fresh));
}

[[gnu::noinline]] NumberMachine::Translation& NumberMachine::translate(int routine) {
  const Routine& source = program_.routines[routine];
  return *(translations_[routine] = std::make_unique<Translation>(
               Translation{source, {program_, source, environment_.arguments, environment_.observer != nullptr}}));
}

bool NumberMachine::can_start(const Frame& frame) {
  if (!is_usable_) return false;
  if (current_ == nullptr || &current_->routine != &frame.routine)
    current_ = &translation_of(numbers_of_routines_.at(&frame.routine));
  return current_->code.entries[frame.next] >= 0;
}

const Code* NumberMachine::run() {
  Frame& frame = frames_.back();
  if (frame.slots.empty()) {
    frame.slots = frame.registers;
    current_->add_fixed_slots(frame.slots);
  }
  // Under a mask, a call has more to do when it returns.
  most_calls_ = frame.masks.empty() ? kMaxCallDepth + 1 - std::min(frames_.size(), kMaxCallDepth + 1) : 0;
  Place place{current_, &current_->code.steps[current_->code.entries[frame.next]], frame.slots.data()};
  try {
    run_steps(place, static_cast<int>(frame.next));
  } catch (...) {
    hand_over(*place.step);
    throw;
  }
  hand_over(*place.step);
  return place.step->statement >= 0 ? &place.in->routine.code[place.step->statement] : nullptr;
}

// The switch's jump costs more than most steps, so a step that has a usual successor looks for it and does it too.
[[gnu::flatten]] void NumberMachine::run_steps(Place& place, int entry) {
  std::array<Number, 3> spare;
  const NumberStep* steps = place.in->code.steps.data();
  Value* const* slots = place.slots;
  for (const NumberStep* next = place.step;;) {
    const NumberStep* step = next++;
    place.step = step;
    switch (step->op) {
#define CNUM_CASE(opcode, spelling, operands, truth, formula, ...)                                                     \
  case NumberOp::opcode:                                                                                               \
    if (!apply_step<Opcode::opcode>(*step, slots, spare)) return;                                                      \
    if (minivm::cell_function(Opcode::opcode).gives_truth && next->op == NumberOp::jump_unless && next->a == step->to) \
      next = std::get<Number>(*slots[step->to]).value > 0 ? next + 1 : steps + next->index;                            \
    break;
      CNUM_CELL_FUNCTIONS(CNUM_CASE)
#undef CNUM_CASE
      case NumberOp::copy:
        if (!copy_step(*slots[step->a], *slots[step->to])) return;
        break;
      case NumberOp::clear:
        clear(*slots[step->to]);
        break;
      case NumberOp::at:
      case NumberOp::at_channel:
        if (!at_step(*step, slots)) return;
        break;
      case NumberOp::height:
        if (!size_step(*step, slots, &Shape::height)) return;
        break;
      case NumberOp::width:
        if (!size_step(*step, slots, &Shape::width)) return;
        break;
      case NumberOp::channels:
        if (!size_step(*step, slots, &Shape::channels)) return;
        break;
      case NumberOp::announce: {
        const auto& [location, name] = program_.statements[step->index];
        environment_.observer->on_statement(name, program_.files[location.file].name, location.line);
        break;
      }
      case NumberOp::jump_unless: {
        const Number* condition = as_number(*slots[step->a], spare[0]);
        if (condition == nullptr) return;
        if (!(condition->value > 0)) next = steps + step->index;
        break;
      }
      case NumberOp::count_jump: {
        bool again = false;
        if (!count_step(*step, slots, again)) return;
        if (!again) next = steps + step->index;
        break;
      }
      case NumberOp::begin_repeat:
        if (!begin_repeat_step(*step, slots, place.in->code.loops[step->index])) return;
        break;
      case NumberOp::jump:
        if (++turns_ == 0) check_interrupt();
        next = steps + step->index;
        if (next->op != NumberOp::next_repeat) break;
        place.step = step = next++;
        [[fallthrough]];
      case NumberOp::next_repeat: {
        // The interpreter ends a round of which it ran a part.
        if (step->b < entry && entry < step->c && calls_.empty()) return;
        double& round = std::get<Number>(*slots[step->to]).value;
        if (round >= std::get<Number>(*slots[step->to + 1]).value) {
          next = steps + step->index;
        } else if (put(*slots[step->a], round)) {
          ++round;
        } else {
          return;
        }
        break;
      }
      case NumberOp::call:
        if (!call(place)) return;
        steps = next = place.step;
        slots = place.slots;
        break;
      case NumberOp::leave:
        if (!leave(place)) return;
        steps = place.in->code.steps.data();
        slots = place.slots;
        for (next = place.step; next->op == NumberOp::clear; ++next) clear(*slots[next->to]);
        break;
      case NumberOp::give_up:
        return;
    }
  }
}

bool NumberMachine::call(Place& place) {
  if (calls_.size() >= most_calls_) return false;
  if (++turns_ == 0) check_interrupt();
  const ProcCall& site = program_.proc_calls[place.step->index];
  Translation& proc = translation_of(site.routine);
  if (proc.locals_in_use == proc.locals.size()) proc.add_locals();
  Locals& locals = *proc.locals[proc.locals_in_use];
  for (const auto [local, global] : proc.routine.inherited) {
    const Value& parameter = frames_.front().own[global];
    if (!copy_step(parameter, locals.own[local])) locals.own[local] = parameter;
  }
  for (std::size_t i = 0; i < site.registers.size(); ++i) locals.slots[i] = place.slots[site.registers[i]];
  calls_.push_back({{place.in, place.step, place.slots}, &proc, &locals});
  ++proc.locals_in_use;
  place = {&proc, proc.code.steps.data(), locals.slots.data()};
  return true;
}

bool NumberMachine::leave(Place& place) {
  if (calls_.empty()) return false;
  const OpenCall& open = calls_.back();
  for (Value& value : std::span(open.locals->own).subspan(open.proc->routine.operands)) clear(value);
  --open.proc->locals_in_use;
  place.in = open.caller.in;
  place.step = open.caller.step + 1;
  place.slots = open.caller.slots;
  calls_.pop_back();
  return true;
}

void NumberMachine::hand_over(const NumberStep& step) {
  for (const auto& [caller, proc, locals] : calls_) {
    frames_.back().next = caller.step->address + 1;
    enter_proc_(program_.proc_calls[caller.step->index]);
    for (std::size_t reg = 0; reg < locals->own.size(); ++reg)
      frames_.back().own[reg] = std::exchange(locals->own[reg], {});
    --proc->locals_in_use;
  }
  calls_.clear();
  frames_.back().next = step.address;
}

}  // namespace cnum
