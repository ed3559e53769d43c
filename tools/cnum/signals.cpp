#include "tools/cnum/signals.h"

#include <atomic>

namespace cnum {
namespace {

std::atomic<Machine*> interruptible = nullptr;
std::atomic<bool> has_come = false;
std::atomic<int> last_signal = SIGINT;

void on_signal(int signal) {
  if (signal != SIGINT) last_signal = signal;
  if (has_come.exchange(true) && signal == SIGINT) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
  if (Machine* machine = interruptible) machine->interrupt();
}

}  // namespace

SignalHandlers::SignalHandlers(Machine& machine) {
  interruptible = &machine;
  has_come = false;
  last_signal = SIGINT;
  struct sigaction action {};
  action.sa_handler = on_signal;
  for (std::size_t i = 0; i < kCaught.size(); ++i) {
    sigaction(kCaught[i], nullptr, &before_[i]);
    // One that is ignored, as by nohup or for a job in the background, stays so.
    if (before_[i].sa_handler != SIG_IGN) sigaction(kCaught[i], &action, nullptr);
  }
}

SignalHandlers::~SignalHandlers() {
  for (std::size_t i = 0; i < kCaught.size(); ++i) sigaction(kCaught[i], &before_[i], nullptr);
  interruptible = nullptr;
}

bool SignalHandlers::take() { return has_come.exchange(false); }
int SignalHandlers::last() { return last_signal; }

}  // namespace cnum
