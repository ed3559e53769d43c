#include "vm/io/figures/plotter.h"

#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "backends/base/interrupts.h"

namespace cnum::io {

void Plotter::start() {
  // A module of the user's in the working directory must not stand in for one of Python's.
  std::string program = "import sys; sys.path = [folder for folder in sys.path if folder]\n"
#include "figures_text.inc"
      ;
  const char* chosen = std::getenv("CNUM_PYTHON");
  python_ = chosen != nullptr && *chosen != '\0' ? chosen : "/usr/bin/python3";
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_system_error();
  socket_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_WRONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);  // So that Ctrl-C at the prompt does not end it.
  std::string flag = "-c";
  const std::array<char*, 4> words{python_.data(), flag.data(), program.data(), nullptr};
  const int failure = posix_spawnp(&process_, words[0], &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure == 0) return;
  process_ = 0;
  throw Error(
      fmt::format("PLOT needs Python with Matplotlib, but {} does not start; install python3-matplotlib, or name "
                  "another Python in CNUM_PYTHON",
                  python_));
}

void Plotter::stop() {
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  waitpid(std::exchange(process_, 0), nullptr, 0);
}

void Plotter::wait_for(short event) const {
  for (pollfd wanted{socket_.get(), event, 0}; poll(&wanted, 1, 20) <= 0;) check_interrupt();
}

void Plotter::send(const void* bytes, std::size_t count) const {
  for (std::size_t done = 0; done < count;) {
    wait_for(POLLOUT);
    const ssize_t sent =
        ::send(socket_.get(), static_cast<const char*>(bytes) + done, count - done, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) return;  // receive() will say so.
    done += std::max<ssize_t>(sent, 0);
  }
}

std::string Plotter::receive(std::size_t count) const {
  std::string bytes(count, '\0');
  for (std::size_t done = 0; done < count;) {
    wait_for(POLLIN);
    const ssize_t got = recv(socket_.get(), &bytes[done], count - done, 0);
    if (got <= 0) throw Error(fmt::format("{} ended before it had drawn the plot", python_));
    done += got;
  }
  return bytes;
}

Plotter::Drawn Plotter::draw(const Figure& figure, const Page& page) {
  const nlohmann::json job{{"is_image", figure.is_image},
                           {"shape", {figure.shape.channels, figure.shape.height, figure.shape.width}},
                           {"colours", figure.colours},
                           {"range", figure.range},
                           {"title", figure.title},
                           {"xlabel", figure.xlabel},
                           {"ylabel", figure.ylabel},
                           {"label", figure.label},
                           {"names", figure.names},
                           {"x", figure.x},
                           {"y", figure.y},
                           {"log", figure.log},
                           {"style", figure.style},
                           {"format", page.format},
                           {"height", page.height},
                           {"width", page.width},
                           {"is_sketch", page.is_sketch}};
  nlohmann::json answer;
  Drawn drawn;
  try {
    if (process_ == 0) start();
    std::string line = job.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
    send(line.data(), line.size());
    send(figure.cells.data(), figure.cells.size() * sizeof(double));
    for (line.clear(); !line.ends_with('\n');) line += receive(1);
    answer = nlohmann::json::parse(line);
    drawn = {receive(answer.at("bytes")), answer.value("caption", ""), answer.at("warning")};
  } catch (...) {
    stop();  // It may be in the middle of a message.
    throw;
  }
  if (answer.contains("error")) throw Error(answer["error"].get<std::string>());
  return drawn;
}

}  // namespace cnum::io
