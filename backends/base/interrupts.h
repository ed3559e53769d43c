// Long work gives the thread that asked for it a turn now and then, to show progress or to end it.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>

namespace cnum {

// While it lasts, check_interrupt() on its thread calls `check`, which may throw.
class InterruptCheck {
 public:
  explicit InterruptCheck(std::function<void()> check)
      : check_(std::move(check)), outer_(std::exchange(current_, this)) {}
  InterruptCheck(const InterruptCheck&) = delete;
  InterruptCheck& operator=(const InterruptCheck&) = delete;
  ~InterruptCheck() { current_ = outer_; }

  // Calls the check that this one hides.
  void pass_on() const {
    if (outer_ != nullptr) outer_->check_();
  }

  friend void check_interrupt();

 private:
  static inline thread_local const InterruptCheck* current_ = nullptr;

  std::function<void()> check_;
  const InterruptCheck* outer_;
};

// Call it at least every few milliseconds of work, wherever an exception would do no harm.
inline void check_interrupt() {
  if (InterruptCheck::current_ != nullptr) InterruptCheck::current_->check_();
}

// `compare`, for a sort that may take long.
template <class Compare>
auto interruptible(Compare compare) {
  return [compare](const auto& a, const auto& b) {
    thread_local std::uint16_t calls = 0;
    if (++calls == 0) check_interrupt();
    return compare(a, b);
  };
}

}  // namespace cnum
