#pragma once

#include <fcntl.h>

#include <mutex>

#include "vm/io/descriptor.h"

namespace cnum::io {

// OpenCV and the libraries under it print to standard error, and have no switch for it.
class QuietStandardError {
 public:
  QuietStandardError() : lock_(turns_), saved_(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) {
    const Descriptor null(open("/dev/null", O_WRONLY | O_CLOEXEC));
    if (saved_.is_open()) dup2(null.get(), STDERR_FILENO);
  }
  ~QuietStandardError() {
    if (saved_.is_open()) dup2(saved_.get(), STDERR_FILENO);
  }

 private:
  static inline std::mutex turns_;
  std::lock_guard<std::mutex> lock_;
  Descriptor saved_;
};

}  // namespace cnum::io
