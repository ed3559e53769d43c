// Runs NumberCode on the interpreter's own registers. At anything but numbers, and at any fault, it stops before the
// statement has changed a register, and the bytecode does that statement. So errors are written once.
#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "vm/runtime/number_code.h"
#include "vm/runtime/run.h"

namespace cnum {

struct Frame;

class NumberMachine {
 public:
  // `enter_proc` adds the Frame of a call by the last one.
  NumberMachine(const Program& program, const Environment& environment, std::deque<Frame>& frames,
                std::function<void(const ProcCall&)> enter_proc);

  // At the frame's next code.
  bool can_start(const Frame& frame);
  // Goes on from the last frame's next code, and leaves the frames as the bytecode would have, also if it throws.
  // Returns the Op::statement of a statement that it has begun and not finished, or null.
  const Code* run();

 private:
  // The registers of a proc that has no Frame. They are kept for later calls, so that a call allocates nothing.
  struct Locals {
    std::vector<Value> own;
    std::vector<Value*> slots;
  };

  struct Translation {
    const Routine& routine;
    NumberCode code;
    std::vector<std::unique_ptr<Locals>> locals;
    std::size_t locals_in_use = 0;

    void add_fixed_slots(std::vector<Value*>& slots);
    void add_locals();
  };

  struct Place {
    Translation* in = nullptr;
    const NumberStep* step = nullptr;
    Value* const* slots = nullptr;
  };

  struct OpenCall {
    Place caller;
    Translation* proc = nullptr;
    Locals* locals = nullptr;
  };

  Translation& translate(int routine);
  Translation& translation_of(int routine) {
    return translations_[routine] ? *translations_[routine] : translate(routine);
  }
  // Until a step cannot be done. `entry` is the address at which the machine started.
  void run_steps(Place& place, int entry);
  bool call(Place& place);
  bool leave(Place& place);
  // Gives each open call its Frame.
  void hand_over(const NumberStep& step);

  const Program& program_;
  const Environment& environment_;
  std::deque<Frame>& frames_;
  std::function<void(const ProcCall&)> enter_proc_;
  bool is_usable_;
  std::vector<std::unique_ptr<Translation>> translations_;  // By routine; made at its first statement.
  std::map<const Routine*, int> numbers_of_routines_;
  Translation* current_ = nullptr;  // Of the frame that can_start() last saw.
  std::vector<OpenCall> calls_;
  std::size_t most_calls_ = 0;
  std::uint8_t turns_ = 0;  // Jumps and calls. Interrupts are checked when it wraps.
};

}  // namespace cnum
