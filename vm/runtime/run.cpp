#include "vm/runtime/run.h"

#include <fmt/format.h>

#include <new>

#include "backends/base/interrupts.h"
#include "vm/instructions/files.h"
#include "vm/runtime/interpreter.h"
#include "vm/runtime/preflight.h"

namespace cnum {

void Interpreter::run() {
  frames_.emplace_back(program_.routines.front());
  swap_persistent_state();
  if (program_.gives_seeds) seeds_.avoid_given_seeds();
  backend().local().on_warning = [this](std::string_view cause) { warn(cause); };
  const auto leave = [&] {
    backend().local().on_warning = nullptr;
    swap_persistent_state();
  };
  try {
    run_to_end();
  } catch (...) {
    leave();
    throw;
  }
  leave();
}

void Interpreter::run_to_end() {
  if (backend().communicator().is_root()) {
    for (const std::string& warning : preflight(program_, environment_.arguments, *this))
      environment_.warnings << warning << '\n';
  }
  const InterruptCheck flushing([&] {
    if (has_printed_ && std::chrono::steady_clock::now() >= next_flush_) flush();
    flushing.pass_on();
  });
  try {
    run_and_locate_errors();
    check_interrupt();
  } catch (const Interrupted&) {
    kept<Animations>().finish(true, observer());
    throw;
  }
  kept<Animations>().finish(false, observer());
  check_interrupt();
  if (environment_.report != nullptr) environment_.report->end_run();
}

void Interpreter::run_and_locate_errors() {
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

void Interpreter::swap_persistent_state() {
  PersistentState* persistent = environment_.persistent;
  if (persistent == nullptr) return;
  std::swap(seeds_, persistent->seeds);
  std::swap(lasting_, persistent->objects);
  Frame& script = frames_.front();
  for (std::size_t reg = 0; reg < script.own.size(); ++reg) {
    const std::string& name = script.routine.registers[reg];
    if (!name.starts_with('.')) std::swap(script.own[reg], persistent->registers[name]);
  }
  std::erase_if(persistent->registers, [](const auto& entry) {
    return is_unwritten(entry.second) || (entry.first == kPi && number_in(entry.second) == std::numbers::pi);
  });
}

bool Interpreter::was_passed_in(int reg) const {
  const PersistentState* persistent = environment_.persistent;
  return persistent != nullptr && persistent->passed_in.contains(frames_.front().routine.registers[reg]);
}

std::vector<Location> Interpreter::calls_under_way() const {
  std::vector<Location> calls;
  for (auto frame = frames_.rbegin() + 1; frame != frames_.rend(); ++frame) calls.push_back(frame->location());
  return calls;
}

ScriptError Interpreter::located(std::string_view cause) const {
  return {program_.files, faulty_operand_.value_or(frames_.back().location()), cause, calls_under_way()};
}

void Interpreter::print(std::string_view line) {
  if (!(environment_.out << line << '\n')) throw Error("cannot write to standard output");
  has_printed_ = true;
}

void Interpreter::flush() {
  if (!std::exchange(has_printed_, false)) return;
  environment_.out.flush();
  next_flush_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(10);
}

void Interpreter::warn(std::string_view cause) {
  const Location& location = frames_.back().location();
  if (!warned_.insert(&location).second) return;
  environment_.out.flush();
  environment_.warnings << warning_text(program_.files, location, cause, calls_under_way()) << '\n';
}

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
