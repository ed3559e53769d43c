#include "vm/io/input_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "backends/base/interrupts.h"

namespace cnum::io {

InputFile::InputFile(const std::filesystem::path& file) : descriptor_(open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status {};
  if (!descriptor_.is_open() || fstat(descriptor_.get(), &status) != 0) throw_system_error();
  if (S_ISDIR(status.st_mode)) throw Error("it is a folder");
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
  source_ = [number = descriptor_.get()](void* bytes, std::size_t count) -> std::size_t {
    while (true) {
      if (const ssize_t got = read(number, bytes, count); got >= 0) return got;
      if (errno != EINTR) throw_system_error();
      check_interrupt();
    }
  };
}

std::size_t InputFile::read_up_to(void* bytes, std::size_t count) {
  std::size_t done = 0;
  while (done < count) {
    const std::size_t got = source_(static_cast<char*>(bytes) + done, count - done);
    if (got == 0) break;
    done += got;
  }
  position_ += static_cast<std::ptrdiff_t>(done);
  return done;
}

void InputFile::read_exactly(void* bytes, std::size_t count) {
  if (read_up_to(bytes, count) < count) throw Error("the file is cut off");
}

std::string InputFile::read_all(std::size_t limit) {
  constexpr std::size_t kPipeChunk = std::size_t{1} << 16;
  const auto check_size = [limit](std::size_t bytes) {
    if (bytes > limit) throw Error(fmt::format("the file is larger than the limit of {} bytes", limit));
  };
  check_size(size_.value_or(0));
  std::string bytes;
  // Asking for one byte more than the size finds the end without growing the string again.
  for (std::size_t wanted = size_.value_or(0) + 1;; wanted = kPipeChunk) {
    const std::size_t before = bytes.size();
    bytes.resize(before + wanted);
    const std::size_t got = read_up_to(bytes.data() + before, wanted);
    bytes.resize(before + got);
    check_size(bytes.size());
    if (got < wanted) return bytes;
  }
}

}  // namespace cnum::io
