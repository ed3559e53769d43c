#include "vm/runtime/interpreter.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/base/interrupts.h"
#include "vm/gradients/numbers.h"
#include "vm/instructions/boundaries.h"
#include "vm/instructions/files.h"
#include "vm/instructions/functions.h"
#include "vm/instructions/layout.h"
#include "vm/values/in_place.h"
#include "vm/values/printing.h"

namespace cnum {
namespace {

double count_of(const Value& value) {
  check_value(count_parameter(), value);
  return *number_in(value);
}

}  // namespace

void Interpreter::count_steps(std::int64_t steps, std::string_view path) {
  if (environment_.report != nullptr) environment_.report->count_steps(steps, path);
}

std::vector<Value> Interpreter::trace(Formula formula, std::vector<Value> operands) {
  std::ranges::move(operands, frames_.emplace_back(program_.routines[formula.routine]).own.begin());
  const std::size_t below = stack_.size();
  run_frame();
  frames_.pop_back();
  const std::span<Value> results = top(stack_.size() - below);
  std::vector<Value> values(results.begin(), results.end());
  stack_.resize(below);
  return values;
}

Value Interpreter::pop() {
  Value value = std::move(stack_.back());
  stack_.pop_back();
  return value;
}

Value Interpreter::pop_number() {
  tracer_.draw_once(stack_.back());
  return pop();
}

const io::FrameReader* Interpreter::frames() {
  for (auto frame = frames_.rbegin(); frame != frames_.rend(); ++frame) {
    const Frame::FramesLoop* innermost = nullptr;
    for (const auto& [unused, loop] : frame->loops) {
      const bool is_under_way = loop.first < frame->next && frame->next <= loop.end;
      if (is_under_way && (innermost == nullptr || loop.first > innermost->first)) innermost = &loop;
    }
    if (innermost != nullptr) return &innermost->reader;
  }
  return shared_reader_;
}

std::string Interpreter::pop_source_of_frames() {
  check_value(frames_instruction().parameter("file"), stack_.back());
  std::string source = std::get<Text>(pop()).text;
  kept<Animations>().note_source(source);
  flush();
  return source;
}

void Interpreter::replace_top(std::size_t count, Value result) {
  stack_.resize(stack_.size() - count);
  stack_.push_back(std::move(result));
}

void Interpreter::run_frame() {
  const Frame* const own = &frames_.back();
  while (true) {
    Frame& frame = frames_.back();
    if (frame.routine.code[frame.next].op == Op::statement && run_numbers(frame)) continue;
    const Code& code = frame.routine.code[frame.next++];
    if (code.op == Op::leave && &frame == own) return;
    step(frame, code);
  }
}

void Interpreter::step(Frame& frame, const Code& code) {
  const int a = code.a;
  const int b = code.b;
  switch (code.op) {
    case Op::statement:
      return begin_statement(frame, a, b);
    case Op::constant:
      return stack_.push_back(program_.constants[a]);
    case Op::argument:
      stack_.emplace_back(Text{environment_.arguments[a - 1], true});
      return;
    case Op::load:
      return load(frame, a);
    case Op::load_any:
      return stack_.push_back(*frame.registers[a]);
    case Op::load_global:
      return load(frames_.front(), a);
    case Op::store:
      return store(frame, *frame.registers[a]);
    case Op::store_global:
      return store(frame, *frames_.front().registers[a]);
    case Op::set:
      *frame.registers[a] = pop();
      return;
    case Op::set_computed:
      *frame.registers[a] = tracer_.computed(pop_number());
      return;
    case Op::clear:
      *frame.registers[a] = {};
      return;
    case Op::duplicate:
      return stack_.push_back(stack_.back());
    case Op::swap:
      return std::swap(top(2)[0], top(2)[1]);
    case Op::drop:
      return stack_.pop_back();
    case Op::pick:
      return stack_.push_back(top(a + 1).front());
    case Op::slide:
      return replace_top(a + 1, stack_.back());
    case Op::apply: {
      const auto opcode = static_cast<minivm::Opcode>(a);
      return replace_top(operand_count(opcode), tracer_.apply(opcode, top(operand_count(opcode))));
    }
    case Op::function:
      return replace_top(b, functions()[a].evaluate(tracer_, top(b)));
    case Op::neighbour:
      for (Value& offset : top(2)) tracer_.draw_once(offset);
      return replace_top(3, tracer_.neighbour(top(3)[0], offset_of(top(3)[1]), offset_of(top(3)[2])));
    case Op::mark:
      return replace_top(1, tracer_.mark(stack_.back()));
    case Op::stencil_of_marks:
      return replace_top(2, tracer_.stencil_of_marks(stencil_weights(top(2)[0], tracer_), top(2)[1]));
    case Op::boundary:
      return set_boundary(frame, a);
    case Op::layer_boundary:
      return tracer_.set_boundary_of(*frame.registers[b], a, pop_boundary(a));
    case Op::word_bits:
      check_value(word_bits_option(), stack_.back());
      backend().accountant().layout = {.word_bits = static_cast<int>(*number_in(stack_.back()))};
      return stack_.pop_back();
    case Op::matrix:
      return make_matrix(a, b);
    case Op::format:
    case Op::scientific:
      stack_.emplace_back(Text{printed(pop_number(), {a, b, code.op == Op::scientific}, tracer_)});
      return;
    case Op::join:
      return join(a);
    case Op::execute:
      return execute(program_.sites[a]);
    case Op::jump:
      check_interrupt();
      frame.next = a;
      return;
    case Op::jump_unless:
      if (!condition_of(pop_number())) frame.next = a;
      return;
    case Op::jump_if_passed:
      if (was_passed_in(b)) frame.next = a;
      return;
    case Op::count_jump: {
      const double taken = number_in(frame.own[b]).value_or(0);
      const bool again = taken < count_of(pop_number());
      frame.own[b] = Number{again ? taken + 1 : 0};
      if (!again) frame.next = a;
      return;
    }
    case Op::begin_repeat:
      frame.own[b] = Number{0};
      frame.own[b + 1] = Number{count_of(pop_number())};
      return;
    case Op::next_repeat: {
      if (has_stored_image_) offer_rounds(frame, frame.next - 1);
      double& round = std::get<Number>(frame.own[b]).value;
      if (round < std::get<Number>(frame.own[b + 1]).value) {
        stack_.emplace_back(Number{round++});
      } else {
        frame.next = a;
      }
      return;
    }
    case Op::begin_for:
      return begin_for(frame, b);
    case Op::next_entry:
      return next_entry(frame, b, a);
    case Op::begin_frames:
      frame.loops.insert_or_assign(b, Frame::FramesLoop{{pop_source_of_frames(), backend().communicator()}});
      return;
    case Op::share_frames:
      share_frames(pop_source_of_frames());
      frame.next = a;
      return;
    case Op::next_frame: {
      Frame::FramesLoop& loop = frame.loops.at(b);
      flush();
      loop.first = frame.next;
      loop.end = a;
      if (loop.reader.advance()) {
        ++backend().accountant().account.frames;
      } else {
        frame.next = a;
      }
      return;
    }
    case Op::begin_where:
      return frame.masks.add(pop(), tracer_);
    case Op::invert_where:
      return frame.masks.invert_last();
    case Op::end_where:
      return frame.masks.remove_last();
    case Op::call:
      return enter_proc(frame, program_.proc_calls[a]);
    case Op::leave:
      return leave_proc();
  }
}

bool Interpreter::run_numbers(Frame& frame) {
  if (rehearsal_ != nullptr || tracer_.tape() != nullptr || !numbers_.can_start(frame)) return false;
  if (const Code* statement = numbers_.run()) {
    begin_tracing(frames_.back(), statement->b);
    check_interrupt();
  }
  return true;
}

void Interpreter::store(const Frame& frame, Value& destination) {
  if (!tracer_.has_default_size()) tracer_.draw_once(stack_.back());
  if (std::holds_alternative<Pending>(stack_.back()) && stores_temporary(frame)) {
    destination = tracer_.deferred(pop());
  } else if (Value fresh = frame.masks.selected(pop(), destination, tracer_); frame.masks.empty() || !stack_.empty()) {
    destination = tracer_.computed(std::move(fresh));  // Results that are still on the stack may need the old image.
  } else if (assign_in_place(destination, std::move(fresh), tracer_)) {
    return;  // A loop of such writes is faster than a network over all cells.
  }
  if (std::holds_alternative<Image>(destination)) has_stored_image_ = has_ever_stored_image_ = true;
}

void Interpreter::begin_tracing(const Frame& frame, int destination) {
  std::optional<Shape> size = frame.masks.shape();
  if (!size && destination >= 0) size = shape_of(*frame.registers[destination]);
  tracer_.begin_statement(size);
  tracer_.set_boundary(frame.imposed);
}

void Interpreter::begin_statement(const Frame& frame, int statement, int destination) {
  begin_tracing(frame, destination);
  if (environment_.observer != nullptr) {
    const auto& [location, name] = program_.statements[statement];
    environment_.observer->on_statement(name, program_.files[location.file].name, location.line);
  }
  check_interrupt();
  backend().communicator().barrier();  // No rank goes on from a statement that failed on another.
  if (environment_.report == nullptr) return;
  environment_.backend.synchronize();
  environment_.backend.local().await_compiler();
  environment_.report->begin_statement(statement);
}

void Interpreter::load(const Frame& frame, int reg) {
  Value& value = *frame.registers[reg];
  if (is_unwritten(value) && frame.routine.registers[reg] == kPi) value = Number{std::numbers::pi};
  if (is_unwritten(value)) throw Error(fmt::format("'{}' is read before it is written", frame.routine.registers[reg]));
  stack_.push_back(value);
}

Boundary Interpreter::pop_boundary(int option) {
  const Value value = pop_number();
  tracer_.refuse_slope(value, "a boundary");
  return boundary_of(option, value);
}

void Interpreter::set_boundary(const Frame& frame, int option) {
  BoundaryOptions options = tracer_.boundary();
  options.given[option] = pop_boundary(option);
  tracer_.set_boundary(frame.imposed.over(options));
}

// The counter has the flags of the entries.
void Interpreter::begin_for(Frame& frame, int reg) {
  const Value entries = pop_number();
  check_value({"what for goes through", Type::image}, entries);
  const auto* literal = std::get_if<MatrixPtr>(&entries);
  const bool is_single = literal == nullptr && is_image(entries) && settings().precision == Precision::f32;
  frame.own[reg] = Number{0, is_truth(entries), is_single};
  frame.own[reg + 1] = literal != nullptr ? *literal : std::make_shared<const Matrix>(tracer_.matrix(entries));
}

void Interpreter::next_entry(Frame& frame, int reg, int end) {
  auto& counter = std::get<Number>(frame.own[reg]);
  const Matrix& matrix = *std::get<MatrixPtr>(frame.own[reg + 1]);
  if (const auto index = static_cast<Index>(counter.value++); index < std::ssize(matrix.entries)) {
    stack_.emplace_back(
        Number{matrix.entries[index], counter.truth, counter.single, false, entry_of(matrix, index).variable});
  } else {
    frame.own[reg + 1] = {};
    frame.next = end;
  }
}

void Interpreter::make_matrix(Index height, Index width) {
  auto matrix = std::make_shared<Matrix>(Matrix{height, width, {}});
  std::vector<Variable> variables;
  for (Value& entry : top(height * width)) {
    tracer_.draw_once(entry);
    const std::optional<double> number = number_in(entry);
    if (!number) throw Error("an entry of a matrix must be a number, but is " + describe(entry));
    tracer_.check_count(entry);
    matrix->entries.push_back(*number);
    if (tracer_.tape() != nullptr) variables.push_back(tracer_.variable_of(entry));
  }
  if (tracer_.tape() != nullptr) matrix->first_variable = record_list(*tracer_.tape(), std::move(variables));
  replace_top(height * width, MatrixPtr(std::move(matrix)));
}

void Interpreter::join(std::size_t count) {
  std::string text;
  for (const Value& piece : top(count)) {
    text += std::get<Text>(piece).text;
    if (text.size() > kMaxTextBytes) throw Error(fmt::format("a string is limited to {} MiB", kMaxTextBytes >> 20));
  }
  replace_top(count, Text{std::move(text)});
}

void Interpreter::execute(const Site& site) {
  if (rehearsal_ != nullptr) check_rehearsable(site);
  // Members, so that a loop of small statements allocates nothing here. A formula executes no instruction.
  const std::span<Value> values = top(site.inputs.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    faulty_operand_ = site.inputs[i].location;
    const Parameter& parameter = *site.inputs[i].parameter;
    if (parameter.type != Type::image && parameter.name != "constant") tracer_.draw_once(values[i]);
    check_value(parameter, values[i]);
    inputs_.push_back({&parameter, std::move(values[i])});
    if (parameter.type == Type::file) flush();
  }
  faulty_operand_.reset();
  stack_.resize(stack_.size() - values.size());
  for (const Parameter* output : site.outputs) outputs_.push_back({output});

  Call call(*site.instruction, *this, inputs_, outputs_);
  call.replaces_registers = frames_.back().masks.empty();
  backend().accountant().layout = layout_of(call);
  tracer_.tape() != nullptr ? run_on_tape(site, call) : site.instruction->run(call);

  tracer_.set_boundary(imposed_boundary());
  for (auto output = outputs_.rbegin(); output != outputs_.rend(); ++output) stack_.push_back(std::move(output->value));
  inputs_.clear();
  outputs_.clear();
}

void Interpreter::enter_proc(const Frame& caller, const ProcCall& call) {
  if (frames_.size() > kMaxCallDepth) {
    throw Error(fmt::format("calls are nested too deeply: the limit is {}; is the recursion endless?", kMaxCallDepth));
  }
  Frame& frame = frames_.emplace_back(program_.routines[call.routine]);
  frame.imposed = call.has_boundary ? tracer_.boundary() : caller.imposed;
  for (const auto [local, global] : frame.routine.inherited) frame.own[local] = frames_.front().own[global];
  for (std::size_t i = 0; i < call.registers.size(); ++i) {
    frame.registers[i] = caller.registers[call.registers[i]];
    if (!caller.masks.empty()) frame.operands_before.push_back(*frame.registers[i]);
  }
}

void Interpreter::leave_proc() {
  const std::vector<Value> before = std::move(frames_.back().operands_before);
  const std::vector<Value*> operands = std::move(frames_.back().registers);
  frames_.pop_back();
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (is_image(before[i]) && is_unchanged(before[i], *operands[i])) continue;
    tracer_.begin_statement({});
    *operands[i] = frames_.back().masks.written(*operands[i], before[i], tracer_);
  }
}

}  // namespace cnum
