#include <csignal>
#include <iostream>

#include "tools/cnum/command.h"

int main(int argc, char** argv) {
  // A file that grows past its limit, or a pipe that closes, is then a failed write with a message.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  const int status = cnum::run_command({argv + 1, argv + argc}, std::cout, std::cerr);
  if (status == cnum::kInterrupted) std::raise(SIGINT);  // So that a shell's loop stops too.
  return status;
}
