#include "backends/cuda/emulator/fiber.h"

#include <utility>

// Null unless AddressSanitizer is linked in.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** kept, const void* stack, std::size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* kept, const void** stack_left, std::size_t* bytes_left);
}

namespace cnum::cuda {
namespace {

void leave_for(void** kept, const void* stack, std::size_t bytes) {
  if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(kept, stack, bytes);
}

void arrive(void* kept, const void** stack_left, std::size_t* bytes_left) {
  if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(kept, stack_left, bytes_left);
}

// Lends Boost a stack that has another owner.
struct LentStack {
  char* bottom;
  std::size_t bytes;

  boost::context::stack_context allocate() const {
    boost::context::stack_context stack;
    stack.size = bytes;
    stack.sp = bottom + bytes;
    return stack;
  }
  void deallocate(boost::context::stack_context& /*stack*/) const {}
};

}  // namespace

Fiber::Fiber(int number, std::function<void()> job)
    : job_(std::move(job)),
      self_(std::allocator_arg, LentStack{stack_.get(), kStackBytes - std::size_t{1280} * (number % 32)},
            [this](boost::context::fiber&& caller) { return serve(std::move(caller)); }) {}

Fiber::~Fiber() {
  retiring_ = true;
  resume();
}

bool Fiber::resume() {
  void* kept = nullptr;
  leave_for(&kept, stack_.get(), kStackBytes);
  self_ = std::move(self_).resume();
  arrive(kept, nullptr, nullptr);
  return ended_;
}

void Fiber::pause() {
  void* kept = nullptr;
  leave_for(&kept, caller_stack_, caller_stack_bytes_);
  caller_ = std::move(caller_).resume();
  arrive(kept, &caller_stack_, &caller_stack_bytes_);
}

boost::context::fiber Fiber::serve(boost::context::fiber&& caller) {
  arrive(nullptr, &caller_stack_, &caller_stack_bytes_);
  caller_ = std::move(caller);
  while (!retiring_) {
    ended_ = false;
    job_();
    ended_ = true;
    pause();
  }
  leave_for(nullptr, caller_stack_, caller_stack_bytes_);
  return std::move(caller_);
}

}  // namespace cnum::cuda
