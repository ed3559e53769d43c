#include "vm/io/video/declared_length.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string_view>

namespace cnum::io {
namespace {

class VideoBytes {
 public:
  VideoBytes(const std::string& file, std::uint64_t size) : input_(file, std::ios::binary), size_(size) {}

  std::uint64_t size() const { return size_; }

  // Zeros follow the end.
  std::string text(std::uint64_t position, std::size_t count) {
    std::string bytes(count, '\0');
    input_.clear();
    input_.seekg(static_cast<std::streamoff>(position)).read(bytes.data(), std::ssize(bytes));
    return bytes;
  }

 private:
  std::ifstream input_;
  std::uint64_t size_;
};

std::uint64_t big_endian(std::string_view digits) {
  std::uint64_t number = 0;
  for (const char digit : digits) number = number << 8 | static_cast<unsigned char>(digit);
  return number;
}

std::uint64_t little_endian(std::string_view digits) { return big_endian(std::string(digits.rbegin(), digits.rend())); }

// Of AVI or MP4. 0 for a part that is unknown, or that runs to the end of the file, as when it was written to a pipe.
std::uint64_t length_of_part(std::string_view head) {
  if (head.starts_with("RIFF") && head.substr(8).starts_with("AVI")) {
    const std::uint64_t length = little_endian(head.substr(4, 4));
    return length == 0 || length == UINT32_MAX ? 0 : 8 + length;
  }
  constexpr std::array<std::string_view, 12> kBoxes{"ftyp", "styp", "moov", "mdat", "moof", "mfra",
                                                    "sidx", "free", "skip", "wide", "uuid", "meta"};
  // In a text, the four letters before such a word would pass for a length.
  const bool is_text = std::ranges::all_of(head, [](char letter) { return letter >= ' ' && letter <= '~'; });
  if (is_text || std::ranges::count(kBoxes, head.substr(4, 4)) == 0) return 0;
  const std::uint64_t length = big_endian(head.substr(0, 4));
  return length == 1 ? big_endian(head.substr(8)) : length;
}

bool has_short_part(VideoBytes& bytes) {
  for (std::uint64_t position = 0;;) {
    const std::uint64_t length = length_of_part(bytes.text(position, 16));
    if (length < 8) return false;
    if (length > bytes.size() - position) return true;
    position += length;
  }
}

// The object of packets follows the header, and a live stream leaves its length open.
bool is_short_asf(VideoBytes& bytes) {
  const std::uint64_t header = little_endian(bytes.text(16, 8));
  return header > bytes.size() || little_endian(bytes.text(header + 16, 8)) > bytes.size() - header;
}

// A page has a header of 27 bytes, whose last counts the bytes that follow, each the length of a segment.
bool is_short_ogg(VideoBytes& bytes) {
  constexpr std::uint64_t kLongestPage = 27 + 255 + 255 * 255;
  const std::uint64_t tail = bytes.size() - std::min(bytes.size(), kLongestPage);
  const std::size_t found = bytes.text(tail, kLongestPage).rfind(std::string_view("OggS\0", 5));
  if (found == std::string::npos) return false;
  const std::uint64_t table = tail + found + 27;
  std::uint64_t end = table;
  for (const char length : bytes.text(table, big_endian(bytes.text(table - 1, 1)))) {
    end += 1 + static_cast<unsigned char>(length);
  }
  return end > bytes.size();
}

// The first tag may hold the size, as a named double.
bool is_short_flv(VideoBytes& bytes) {
  constexpr std::string_view kName("\0\10filesize\0", 11);
  const std::size_t found = bytes.text(0, 4096).find(kName);
  return found != std::string::npos &&
         std::bit_cast<double>(big_endian(bytes.text(found + kName.size(), 8))) > static_cast<double>(bytes.size());
}

}  // namespace

bool is_shorter_than_declared(const std::string& file) {
  std::error_code is_not_regular;
  const std::uint64_t size = std::filesystem::file_size(file, is_not_regular);
  if (is_not_regular) return false;
  VideoBytes bytes(file, size);
  const std::string magic = bytes.text(0, 4);
  if (magic == "\x30\x26\xB2\x75") return is_short_asf(bytes);
  if (magic == "OggS") return is_short_ogg(bytes);
  if (magic == "FLV\1") return is_short_flv(bytes);
  return has_short_part(bytes);
}

}  // namespace cnum::io
