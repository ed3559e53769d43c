#pragma once

#include <boost/context/fiber.hpp>
#include <cstddef>
#include <functional>
#include <memory>

namespace cnum::cuda {

// A stack on which one job after another can run, and pause. It keeps AddressSanitizer told which stack is in use.
class Fiber {
 public:
  // `job` must not throw. Fibers of different numbers keep their stacks' tops in different cache sets.
  Fiber(int number, std::function<void()> job);
  // Not while the job is paused.
  ~Fiber();

  // Starts the job, or goes on with it. Tells whether it has ended.
  bool resume();
  // For the job to call.
  void pause();

 private:
  static constexpr std::size_t kStackBytes = std::size_t{128} << 10;

  boost::context::fiber serve(boost::context::fiber&& caller);

  std::function<void()> job_;
  std::unique_ptr<char[]> stack_{new char[kStackBytes]};
  boost::context::fiber self_;
  boost::context::fiber caller_;
  const void* caller_stack_ = nullptr;
  std::size_t caller_stack_bytes_ = 0;
  bool ended_ = true;
  bool retiring_ = false;
};

}  // namespace cnum::cuda
