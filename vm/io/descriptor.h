#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "backends/base/error.h"

namespace cnum::io {

// Owns a file descriptor. It may hold the -1 of a failed open().
class Descriptor {
 public:
  // If the process lacks a standard stream, a new file gets that number, and would get what is printed. So it is moved.
  explicit Descriptor(int number = -1) : number_(number) {
    if (number < 0 || number > STDERR_FILENO) return;
    number_ = fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(number);
  }
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

// Throws Error with the system's words for `code`, in lower case.
[[noreturn]] inline void throw_system_error(int code = errno) {
  std::string text = std::generic_category().message(code);
  text.front() = static_cast<char>(std::tolower(text.front()));
  throw Error(text);
}

}  // namespace cnum::io
