#include "vm/runtime/machine.h"

#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <set>

#include "vm/core/pulse.h"
#include "vm/instructions/files.h"
#include "vm/instructions/functions.h"
#include "vm/instructions/layout.h"
#include "vm/instructions/stepping.h"
#include "vm/runtime/masks.h"
#include "vm/runtime/shared_frames.h"
#include "vm/values/printing.h"

namespace cnum {
namespace {

bool is_unwritten(const Value& value) { return std::holds_alternative<std::monostate>(value); }

double count_of(const Value& value) {
  check_value(count_parameter(), value);
  return *number_in(value);
}

// One routine under way.
struct Frame {
  explicit Frame(const Routine& running) : routine(running), own(running.registers.size()) {
    for (Value& value : own) registers.push_back(&value);
  }

  const Routine& routine;
  std::size_t next = 0;
  std::vector<Value> own;
  std::vector<Value*> registers;  // A proc's operands are its caller's.
  Masks masks;
  std::map<int, io::FrameReader> readers;  // Of its `frames` loops.
  // A proc called inside `where` acts as one instruction: it works on whole images, and what it leaves in its operands
  // is masked when it returns. These are their values at the call.
  std::vector<Value> operands_before;

  const Location& location() const { return routine.code[next - 1].location; }
};

class Interpreter final : public Context {
 public:
  Interpreter(const Program& program, const Environment& environment)
      : program_(program), environment_(environment), tracer_(environment.backend, environment.settings.precision) {}

  void run() {
    frames_.emplace_back(program_.routines.front());
    swap_keepsakes();
    try {
      run_to_end();
    } catch (...) {
      swap_keepsakes();
      throw;
    }
    swap_keepsakes();
  }

  const Settings& settings() const override { return environment_.settings; }
  Backend& backend() override { return environment_.backend; }
  Tracer& tracer() override { return tracer_; }
  std::ostream& out() override { return environment_.out; }
  Observer* observer() override { return environment_.observer; }
  const io::FrameReader& frames() override { return *advanced_; }
  std::uint64_t next_seed() override { return ++seeds_taken_; }
  void set_learned(std::array<Value, 3> weights) override {
    for (std::size_t part = 0; part < weights.size(); ++part) {
      if (!is_unwritten(weights[part])) learned_[executing_->gene][part] = std::move(weights[part]);
    }
  }

  void warn(std::string_view cause) override {
    const Location& location = frames_.back().location();
    if (!warned_.insert(&location).second) return;
    environment_.out.flush();
    environment_.warnings << warning_text(program_.files, location, cause, calls_under_way()) << '\n';
  }

  void count_steps(std::int64_t steps) override {
    if (environment_.report != nullptr) environment_.report->count_steps(steps);
  }

  std::vector<Value> trace(Formula formula, std::vector<Value> operands) override {
    std::ranges::move(operands, frames_.emplace_back(program_.routines[formula.routine]).own.begin());
    const std::size_t below = stack_.size();
    run_frame();
    frames_.pop_back();
    const std::span<Value> results = top(stack_.size() - below);
    std::vector<Value> values(results.begin(), results.end());
    stack_.resize(below);
    return values;
  }

 private:
  void run_to_end() {
    try {
      run_and_locate_errors();
    } catch (const Interrupted&) {
      kept<Animations>().finish();
      throw;
    }
    kept<Animations>().finish();
    if (environment_.report != nullptr) environment_.report->end_run();
  }

  void run_and_locate_errors() {
    try {
      run_frame();
      environment_.backend.synchronize();
    } catch (const ScriptError&) {
      throw;
    } catch (const Error& error) {
      throw located(error.what());
    } catch (const std::bad_alloc&) {
      throw located("out of memory");
    }
  }

  // The loop's body runs in an interpreter of its own, which on a cluster computes alone, for every size-th frame.
  void share_frames(const std::string& source) {
    if (std::ranges::any_of(frames_, [](const Frame& frame) { return !frame.masks.empty(); })) {
      throw Error("a loop with split=frame cannot stand inside a where");
    }
    FrameProducts products;
    const Environment apart{team_ != nullptr ? team_->alone() : backend(),
                            products.printed,
                            settings(),
                            environment_.arguments,
                            environment_.report,
                            products.warnings,
                            environment_.observer};
    Interpreter body(program_, apart);
    for (const Frame& frame : frames_) {
      Frame& copy = body.frames_.emplace_back(frame.routine);
      copy.next = frame.next;
      if (&frame != &frames_.front() && &frame != &frames_.back()) continue;
      std::ranges::transform(frame.registers, copy.own.begin(),
                             [&](const Value* value) { return brought_here(team_, *value); });
    }
    std::optional<Animations::Held>& held = body.kept<Animations>().held;
    io::FrameReader reader(source, nullptr);
    for (bool has_more = true; has_more;) {
      held.emplace();
      for (int rank = 0; rank < (team_ != nullptr ? team_->size() : 1) && has_more; ++rank) {
        has_more = reader.advance();
        if (!has_more || (team_ != nullptr && rank != team_->rank())) continue;
        try {
          body.run_shared_frame(*this, reader);
        } catch (const Error&) {
          products.failure = std::current_exception();
        }
      }
      products.pass_on(*held, *this, environment_.warnings);
    }
  }

  // It starts from what the script had before the loop, and leaves nothing to the next.
  void run_shared_frame(const Interpreter& script, io::FrameReader& reader) {
    constexpr int kSeedBitsOfAFrame = 24;
    seeds_taken_ = script.seeds_taken_ + (static_cast<std::uint64_t>(reader.index() + 1) << kSeedBitsOfAFrame);
    learned_ = script.learned_;
    advanced_ = &reader;
    const std::array<Frame*, 2> seen{&frames_.front(), &frames_.back()};
    const std::array before{seen[0]->own, seen[1]->own};
    run_and_locate_errors();
    frames_.back().next = script.frames_.back().next;
    for (std::size_t i = 0; i < seen.size(); ++i) {
      for (std::size_t reg = 0; reg < before[i].size(); ++reg) {
        const std::string& name = seen[i]->routine.registers[reg];
        if (is_unwritten(before[i][reg]) || name.starts_with('.') || is_unchanged(before[i][reg], seen[i]->own[reg]))
          continue;
        throw Error(fmt::format(
            "with split=frame no frame may depend on another, but this loop changes '{}', which was set before it",
            name));
      }
      std::ranges::copy(before[i], seen[i]->own.begin());
    }
  }

  // Swapped and not copied, so that an image which the script overwrites is freed.
  void swap_keepsakes() {
    Keepsakes* keepsakes = environment_.keepsakes;
    if (keepsakes == nullptr) return;
    std::swap(seeds_taken_, keepsakes->seeds_taken);
    std::swap(learned_, keepsakes->learned);
    Frame& script = frames_.front();
    for (std::size_t reg = 0; reg < script.own.size(); ++reg) {
      const std::string& name = script.routine.registers[reg];
      if (!name.starts_with('.')) std::swap(script.own[reg], keepsakes->registers[name]);
    }
    std::erase_if(keepsakes->registers, [](const auto& entry) { return is_unwritten(entry.second); });
  }

  std::vector<Location> calls_under_way() const {
    std::vector<Location> calls;
    for (auto frame = frames_.rbegin() + 1; frame != frames_.rend(); ++frame) calls.push_back(frame->location());
    return calls;
  }

  ScriptError located(std::string_view cause) const {
    return {program_.files, faulty_operand_.value_or(frames_.back().location()), cause, calls_under_way()};
  }

  Value pop() {
    Value value = std::move(stack_.back());
    stack_.pop_back();
    return value;
  }
  std::string pop_source_of_frames() {
    check_value(frames_instruction().parameter("file"), stack_.back());
    return std::get<Text>(pop()).text;
  }
  std::span<Value> top(std::size_t count) { return {stack_.end() - static_cast<std::ptrdiff_t>(count), count}; }
  void replace_top(std::size_t count, Value result) {
    stack_.resize(stack_.size() - count);
    stack_.push_back(std::move(result));
  }

  // Runs the innermost frame up to its `leave`, through any procs that it calls.
  void run_frame() {
    const Frame* const own = &frames_.back();
    while (true) {
      Frame& frame = frames_.back();
      const Code& code = frame.routine.code[frame.next++];
      if (code.op == Op::leave && &frame == own) return;
      step(frame, code);
    }
  }

  void step(Frame& frame, const Code& code) {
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
      case Op::load_global:
        return load(frames_.front(), a);
      case Op::store:
      case Op::store_global: {
        Value& destination = *(code.op == Op::store ? frame : frames_.front()).registers[a];
        destination = frame.masks.written(pop(), destination, tracer_);
        return;
      }
      case Op::set:
        *frame.registers[a] = pop();
        return;
      case Op::set_computed:
        *frame.registers[a] = tracer_.computed(pop());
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
      case Op::apply: {
        const auto opcode = static_cast<minivm::Opcode>(a);
        return replace_top(operand_count(opcode), tracer_.apply(opcode, top(operand_count(opcode))));
      }
      case Op::function:
        return replace_top(b, functions()[a].evaluate(tracer_, top(b)));
      case Op::neighbour:
        return replace_top(3, tracer_.neighbour(top(3)[0], offset_of(top(3)[1]), offset_of(top(3)[2])));
      case Op::mark:
        return replace_top(1, tracer_.mark(stack_.back()));
      case Op::stencil_of_marks:
        return replace_top(2, tracer_.stencil_of_marks(stencil_taps(top(2)[0], tracer_), top(2)[1]));
      case Op::boundary:
        check_value(boundary_option(), stack_.back());
        tracer_.set_boundary(boundary_of(&stack_.back()));
        return stack_.pop_back();
      case Op::word_bits:
        check_value(word_bits_option(), stack_.back());
        if (accountant_ != nullptr) accountant_->lay_out({.word_bits = static_cast<int>(*number_in(stack_.back()))});
        return stack_.pop_back();
      case Op::matrix:
        return make_matrix(a, b);
      case Op::format:
        return replace_top(1, Text{printed(stack_.back(), {a, b}, tracer_)});
      case Op::join:
        return join(a);
      case Op::execute:
        return execute(program_.sites[a]);
      case Op::jump:
        pulse();
        frame.next = a;
        return;
      case Op::jump_unless:
        if (!condition_of(pop())) frame.next = a;
        return;
      case Op::count_jump: {
        const double taken = number_in(frame.own[b]).value_or(0);
        const bool again = taken < count_of(pop());
        frame.own[b] = Number{again ? taken + 1 : 0};
        if (!again) frame.next = a;
        return;
      }
      case Op::begin_repeat:
        frame.own[b] = Number{0};
        frame.own[b + 1] = Number{count_of(pop())};
        return;
      case Op::next_repeat: {
        double& round = std::get<Number>(frame.own[b]).value;
        if (round < std::get<Number>(frame.own[b + 1]).value) {
          stack_.emplace_back(Number{round++});
        } else {
          frame.next = a;
        }
        return;
      }
      case Op::begin_frames:
        frame.readers.insert_or_assign(b, io::FrameReader(pop_source_of_frames(), team_));
        return;
      case Op::share_frames:
        share_frames(pop_source_of_frames());
        frame.next = a;
        return;
      case Op::next_frame:
        advanced_ = &frame.readers.at(b);
        if (!advanced_->advance()) frame.next = a;
        return;
      case Op::forget:
        learned_.erase(std::get<Text>(program_.constants[a]).text);
        return;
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

  void begin_statement(const Frame& frame, int statement, int destination) {
    std::optional<Shape> size = frame.masks.shape();
    if (!size && destination >= 0) size = shape_of(*frame.registers[destination]);
    tracer_.begin_statement(size);
    if (environment_.observer != nullptr) {
      const auto& [location, name] = program_.statements[statement];
      environment_.observer->on_statement(name, program_.files[location.file].name, location.line);
    }
    pulse();
    if (team_ != nullptr) team_->meet();  // No rank goes on from a statement that failed on another.
    if (environment_.report == nullptr) return;
    environment_.backend.synchronize();
    environment_.report->begin_statement(statement);
  }

  void load(const Frame& frame, int reg) {
    const Value& value = *frame.registers[reg];
    if (is_unwritten(value))
      throw Error(fmt::format("'{}' is read before it is written", frame.routine.registers[reg]));
    stack_.push_back(value);
  }

  void make_matrix(Index height, Index width) {
    auto matrix = std::make_shared<Matrix>(Matrix{height, width, {}});
    for (const Value& entry : top(height * width)) {
      const std::optional<double> number = number_in(entry);
      if (!number) throw Error("an entry of a matrix must be a number, but is " + describe(entry));
      matrix->entries.push_back(*number);
    }
    replace_top(height * width, MatrixPtr(std::move(matrix)));
  }

  void join(std::size_t count) {
    std::string text;
    for (const Value& piece : top(count)) {
      text += std::get<Text>(piece).text;
      if (text.size() > kMaxTextBytes) throw Error(fmt::format("a string is limited to {} MiB", kMaxTextBytes >> 20));
    }
    replace_top(count, Text{std::move(text)});
  }

  void execute(const Site& site) {
    // Members, so that a loop of small statements allocates nothing here. A formula executes no instruction.
    const std::span<Value> values = top(site.inputs.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      faulty_operand_ = site.inputs[i].location;
      check_value(*site.inputs[i].parameter, values[i]);
      inputs_.push_back({site.inputs[i].parameter, std::move(values[i])});
    }
    faulty_operand_.reset();
    stack_.resize(stack_.size() - values.size());
    for (const Parameter* output : site.outputs) outputs_.push_back({output});

    executing_ = &site;
    if (const auto learned = learned_.find(site.gene); learned != learned_.end()) use_learned(site, learned->second);

    Call call(*site.instruction, *this, inputs_, outputs_);
    if (accountant_ != nullptr) accountant_->lay_out(layout_of(call));
    site.instruction->run(call);

    tracer_.set_boundary({});
    for (auto output = outputs_.rbegin(); output != outputs_.rend(); ++output)
      stack_.push_back(std::move(output->value));
    inputs_.clear();
    outputs_.clear();
  }

  // They replace the definition's, but not those that the call gives: an input is the first of its name.
  void use_learned(const Site& site, const std::array<Value, 3>& weights) {
    for (const auto& [name, value] :
         {std::pair("z", weights[0]), std::pair("A", weights[1]), std::pair("B", weights[2])}) {
      if (is_unwritten(value)) continue;
      inputs_.insert(inputs_.begin() + static_cast<std::ptrdiff_t>(site.own_inputs),
                     {&site.instruction->parameter(name), value});
    }
  }

  void enter_proc(const Frame& caller, const ProcCall& call) {
    if (frames_.size() > kMaxCallDepth) {
      throw Error(
          fmt::format("calls are nested too deeply: the limit is {}; is the recursion endless?", kMaxCallDepth));
    }
    Frame& frame = frames_.emplace_back(program_.routines[call.routine]);
    for (const auto [local, global] : frame.routine.inherited) frame.own[local] = frames_.front().own[global];
    for (std::size_t i = 0; i < call.registers.size(); ++i) {
      frame.registers[i] = caller.registers[call.registers[i]];
      if (!caller.masks.empty()) frame.operands_before.push_back(*frame.registers[i]);
    }
  }

  void leave_proc() {
    const std::vector<Value> before = std::move(frames_.back().operands_before);
    const std::vector<Value*> operands = std::move(frames_.back().registers);
    frames_.pop_back();
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (is_image(before[i]) && is_unchanged(before[i], *operands[i])) continue;
      tracer_.begin_statement({});
      *operands[i] = frames_.back().masks.written(*operands[i], before[i], tracer_);
    }
  }

  const Program& program_;
  const Environment& environment_;
  Tracer tracer_;
  Accountant* accountant_ = environment_.backend.accountant();
  Team* team_ = environment_.backend.team();
  std::deque<Frame> frames_;
  std::vector<Value> stack_;
  std::vector<Binding> inputs_;
  std::vector<Binding> outputs_;
  std::optional<Location> faulty_operand_;
  std::set<const Location*> warned_;
  io::FrameReader* advanced_ = nullptr;
  const Site* executing_ = nullptr;
  std::uint64_t seeds_taken_ = 0;
  decltype(Keepsakes::learned) learned_;
};

}  // namespace

void check_arguments(const Program& program, std::size_t count) {
  for (const Routine& routine : program.routines) {
    for (const Code& code : routine.code) {
      if (code.op != Op::argument || static_cast<std::size_t>(code.a) <= count) continue;
      throw ScriptError(program.files, code.location,
                        fmt::format("the script needs ${}, but the command line gives {} argument{}", code.a, count,
                                    count == 1 ? "" : "s"));
    }
  }
}

void run(const Program& program, const Environment& environment) {
  check_arguments(program, environment.arguments.size());
  Interpreter(program, environment).run();
}

}  // namespace cnum
