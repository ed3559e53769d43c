#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "vm/io/descriptor.h"

namespace cnum::io {

// A file or pipe, read from start to end. Its errors give the cause alone; the caller adds the name.
class InputFile {
 public:
  // Gives some of the next bytes, and none only at the end.
  using Source = std::function<std::size_t(void* bytes, std::size_t count)>;

  explicit InputFile(const std::filesystem::path& file);
  InputFile(Source source, std::size_t size) : source_(std::move(source)), size_(size) {}

  // In bytes; unknown for a pipe or a device.
  std::optional<std::size_t> size() const { return size_; }

  int descriptor() const { return descriptor_.get(); }

  // How many bytes have been read.
  std::ptrdiff_t position() const { return position_; }

  // Returns less than `count` only at the end of the file.
  std::size_t read_up_to(void* bytes, std::size_t count);

  // Throws Error if the file ends first.
  void read_exactly(void* bytes, std::size_t count);

  // Throws Error if there are more than `limit` bytes.
  std::string read_all(std::size_t limit);

 private:
  Descriptor descriptor_;
  Source source_;
  std::optional<std::size_t> size_;
  std::ptrdiff_t position_ = 0;
};

}  // namespace cnum::io
