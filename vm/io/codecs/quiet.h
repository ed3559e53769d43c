#pragma once

#include <fcntl.h>

#include <mutex>
#include <opencv2/core.hpp>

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

// Also turns OpenCV's exceptions into ours.
template <class Work>
auto quietly(const Work& work) {
  const QuietStandardError quiet;
  try {
    return work();
  } catch (const cv::Exception& error) {
    if (error.code == cv::Error::StsNoMem) throw std::bad_alloc();
    if (error.func == "validateInputImageSize")
      throw Error("the picture is empty, or beyond 2^20 a side or 2^30 pixels");
    throw Error("OpenCV refuses it: " + error.err);
  }
}

}  // namespace cnum::io
