#include "vm/io/picture_bytes.h"

#include <fcntl.h>

#include "vm/io/picture_codecs.h"

namespace cnum::io {

PictureBytes::PictureBytes(InputFile& file) {
  if (file.size()) {
    descriptor_ = Descriptor(fcntl(file.descriptor(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    if (!descriptor_.is_open()) throw_system_error();
  } else {
    held_ = file.read_all(kMaxPictureBytes);
  }
  size_ = file.size().value_or(held_.size());
  if (size_ == 0) throw Error("the file is empty");
}

std::string PictureBytes::start() const {
  std::string bytes(512, '\0');
  bytes.resize(read_up_to(0, bytes.data(), bytes.size()));
  return bytes;
}

}  // namespace cnum::io
