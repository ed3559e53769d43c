// Long work gives the thread that asked for it a turn now and then, to show progress or to end it.
#pragma once

#include <functional>
#include <utility>

namespace cnum {

// While it lasts, pulse() on its thread calls `beat`, which may throw.
class Pulse {
 public:
  explicit Pulse(std::function<void()> beat) : beat_(std::move(beat)), outer_(std::exchange(current_, this)) {}
  Pulse(const Pulse&) = delete;
  Pulse& operator=(const Pulse&) = delete;
  ~Pulse() { current_ = outer_; }

  friend void pulse();

 private:
  static inline thread_local const Pulse* current_ = nullptr;

  std::function<void()> beat_;
  const Pulse* outer_;
};

// Call it at least every few milliseconds of work, wherever an exception would do no harm.
inline void pulse() {
  if (Pulse::current_ != nullptr) Pulse::current_->beat_();
}

}  // namespace cnum
