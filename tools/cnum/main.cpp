#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "tools/cnum/command.h"
#include "tools/cnum/signals.h"

int main(int argc, char** argv) {
  // The next file would take a closed stream's number. Its stand-in is open the wrong way, so using it still fails.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
  // A file that grows past its limit, or a pipe that closes, is then a failed write with a message.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  const int status = cnum::run_command({argv + 1, argv + argc}, std::cout, std::cerr);
  if (status == cnum::kInterrupted) std::raise(cnum::SignalHandlers::last());  // So that a shell's loop stops too.
  return status;
}
