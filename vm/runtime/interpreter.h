// The VM. interpreter.cpp has what each code does, run.cpp how a run starts and ends, and shared_frames.cpp one kind of
// loop.
#pragma once

#include <chrono>
#include <deque>
#include <set>

#include "vm/io/frames.h"
#include "vm/runtime/masks.h"
#include "vm/runtime/number_machine.h"
#include "vm/runtime/run.h"

namespace cnum {

// One routine under way.
struct Frame {
  explicit Frame(const Routine& running) : routine(running), own(running.registers.size()) {
    for (Value& value : own) registers.push_back(&value);
  }

  const Routine& routine;
  std::size_t next = 0;
  std::vector<Value> own;
  std::vector<Value*> registers;  // A proc's operands are its caller's.
  std::vector<Value*> slots;      // Of its NumberCode, once that has run.
  Masks masks;
  BoundaryOptions imposed;  // By the calls that led here.
  struct FramesLoop {
    io::FrameReader reader;
    std::size_t first = 0;  // The code that it repeats, once it has begun.
    std::size_t end = 0;
  };
  std::map<int, FramesLoop> loops;
  // A proc called inside `where` acts as one instruction: it works on whole images, and what it leaves in its operands
  // is masked when it returns. These are their values at the call.
  std::vector<Value> operands_before;

  const Location& location() const { return routine.code[next - 1].location; }
};

class Rehearsal;

class Interpreter final : public Context {
 public:
  Interpreter(const Program& program, const Environment& environment)
      : program_(program),
        environment_(environment),
        tracer_(environment.backend, environment.settings.precision, [this] { return seeds_.next_key(); }) {}

  void run();

  const Settings& settings() const override { return environment_.settings; }
  Backend& backend() override { return tracer_.backend(); }
  Tracer& tracer() override { return tracer_; }
  std::ostream& out() override { return environment_.out; }
  Observer* observer() override { return environment_.observer; }
  const io::FrameReader* frames() override;
  const BoundaryOptions& imposed_boundary() const override { return frames_.back().imposed; }
  Seeds& seeds() override { return seeds_; }
  void print(std::string_view line) override;
  void warn(std::string_view cause) override;
  void count_steps(std::int64_t steps, std::string_view path) override;
  std::vector<Value> trace(Formula formula, std::vector<Value> operands) override;

 private:
  friend class Rehearsal;

  void run_to_end();
  void run_and_locate_errors();

  // The loop's body runs in an interpreter of its own, which on a cluster computes alone, for every size-th frame.
  void share_frames(const std::string& source);

  // It starts from what the script had before the loop, and leaves nothing to the next. Returns whether it took
  // any seeds.
  bool run_shared_frame(const Interpreter& script, io::FrameReader& reader);

  // Swapped and not copied, so that an image which the script overwrites is freed.
  void swap_persistent_state();
  std::vector<Location> calls_under_way() const;
  ScriptError located(std::string_view cause) const;
  // Passes on what was printed. That happens within 10 ms of work, and before anything that may wait for a file.
  void flush();
  Value pop();
  // For a place that takes a number, which random() then is.
  Value pop_number();
  std::string pop_source_of_frames();
  std::span<Value> top(std::size_t count) { return {stack_.end() - static_cast<std::ptrdiff_t>(count), count}; }
  void replace_top(std::size_t count, Value result);

  // Runs the innermost frame up to its `leave`, through any procs that it calls.
  void run_frame();
  void step(Frame& frame, const Code& code);
  void begin_statement(const Frame& frame, int statement, int destination);
  void begin_tracing(const Frame& frame, int destination);
  // Lets the NumberMachine go as far as it can from the frame's next code. False if it cannot start there.
  bool run_numbers(Frame& frame);
  void store(const Frame& frame, Value& destination);
  bool was_passed_in(int reg) const;
  void load(const Frame& frame, int reg);
  Boundary pop_boundary(int option);
  void set_boundary(const Frame& frame, int option);
  void begin_for(Frame& frame, int reg);
  void next_entry(Frame& frame, int reg, int end);
  void make_matrix(Index height, Index width);
  void join(std::size_t count);
  void execute(const Site& site);
  void enter_proc(const Frame& caller, const ProcCall& call);
  void leave_proc();

  // In rehearsal.cpp. Before the `next_repeat` at that address, it may take many rounds as one network.
  void offer_rounds(Frame& frame, std::size_t address);
  static void check_rehearsable(const Site& site);
  // In taping.cpp. Runs the call during a round of a fit.
  void run_on_tape(const Site& site, Call& call);

  // In temporaries.cpp. Whether the `store` under way should leave its pending value deferred.
  bool stores_temporary(const Frame& frame);

  const Program& program_;
  const Environment& environment_;
  Tracer tracer_;
  std::deque<Frame> frames_;
  NumberMachine numbers_{program_, environment_, frames_,
                         [this](const ProcCall& call) { enter_proc(frames_.back(), call); }};
  std::vector<Value> stack_;
  std::vector<Binding> inputs_;
  std::vector<Binding> outputs_;
  std::optional<Location> faulty_operand_;
  std::set<const Location*> warned_;
  bool has_printed_ = false;  // Since the last flush().
  std::chrono::steady_clock::time_point next_flush_;
  const io::FrameReader* shared_reader_ = nullptr;  // If this runs one frame of a loop with split=frame.
  Seeds seeds_;
  bool has_ever_stored_image_ = false;  // Small writes in place count for neither of these.
  bool has_stored_image_ = false;       // Since rounds were last offered. A loop on numbers alone offers none.
  Rehearsal* rehearsal_ = nullptr;      // If this only rehearses a loop.
};

}  // namespace cnum
