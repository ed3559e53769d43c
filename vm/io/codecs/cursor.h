#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "backends/base/error.h"
#include "vm/io/codecs/decoders.h"

namespace cnum::io {

inline std::uint32_t big_endian(std::string_view bytes) {
  std::uint32_t number = 0;
  for (const unsigned char byte : bytes) number = number << 8 | byte;
  return number;
}

inline std::uint32_t little_endian(std::string_view bytes) {
  std::uint32_t number = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) number = number << 8 | static_cast<unsigned char>(bytes[i]);
  return number;
}

// For a library that wants the file in one piece.
inline std::string whole_file(const PictureBytes& bytes) {
  if (bytes.size() > kMaxPictureBytes) throw Error("the file is larger than the limit of 2 GB");
  std::string all(bytes.size(), '\0');
  all.resize(bytes.read_up_to(0, all.data(), all.size()));
  return all;
}

// Reads through a buffer. Whatever would pass the file's end throws. A view lasts until the next call.
class Cursor {
 public:
  explicit Cursor(const PictureBytes& bytes, std::size_t at = 0) : bytes_(bytes) { seek(at); }

  std::size_t at() const { return at_; }
  std::size_t left() const { return bytes_.size() - at_; }

  void seek(std::size_t at) {
    if (at > bytes_.size()) throw_cut_off();
    at_ = at;
  }
  void skip(std::size_t count) { seek(at_ + count); }

  std::string_view peek(std::size_t count) {
    constexpr std::size_t kBufferSize = std::size_t{1} << 14;
    if (count > left()) throw_cut_off();
    if (at_ < start_ || at_ + count > start_ + buffer_.size()) {
      start_ = at_;
      buffer_.resize(std::max(count, kBufferSize));
      buffer_.resize(bytes_.read_up_to(at_, buffer_.data(), buffer_.size()));
      if (buffer_.size() < count) throw_cut_off();
    }
    return std::string_view(buffer_).substr(at_ - start_, count);
  }

  std::string_view take(std::size_t count) {
    const std::string_view taken = peek(count);
    at_ += count;
    return taken;
  }

  std::uint8_t byte() { return take(1)[0]; }
  std::uint32_t big(std::size_t count) { return big_endian(take(count)); }
  std::uint32_t little(std::size_t count) { return little_endian(take(count)); }

 private:
  const PictureBytes& bytes_;
  std::size_t at_ = 0;
  std::size_t start_ = 0;  // Of the buffer.
  std::string buffer_;
};

}  // namespace cnum::io
