#pragma once

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>

#include "vm/io/descriptor.h"
#include "vm/io/input_file.h"

namespace cnum::io {

// A file's bytes in any order. They stay on the disk, so a stack may be larger than memory; a pipe's are held whole.
// Errors give the cause alone.
class PictureBytes {
 public:
  explicit PictureBytes(InputFile& file);

  std::size_t size() const { return size_; }

  // Returns less than `count` only at the end of the file.
  std::size_t read_up_to(std::size_t at, void* into, std::size_t count) const {
    if (at >= size_) return 0;
    if (!descriptor_.is_open()) return held_.copy(static_cast<char*>(into), count, at);
    std::size_t done = 0;
    while (done < count) {
      const ssize_t got =
          pread(descriptor_.get(), static_cast<char*>(into) + done, count - done, static_cast<off_t>(at + done));
      if (got == 0) break;
      if (got > 0) done += got;
      if (got < 0 && errno != EINTR) throw_system_error();
    }
    return done;
  }

  // Enough to tell the format.
  std::string start() const;

 private:
  Descriptor descriptor_;
  std::string held_;
  std::size_t size_;
};

}  // namespace cnum::io
