// The formats that OpenCV decodes, each with what OpenCV leaves undone.
#include <algorithm>
#include <charconv>
#include <map>
#include <opencv2/imgcodecs.hpp>

#include "backends/base/error.h"
#include "vm/io/codecs/decoders.h"

namespace cnum::io {
namespace {

// The only mode that keeps alpha. It ignores EXIF.
cv::Mat decode_unchanged(std::string& bytes) {
  return cv::imdecode(cv::Mat(1, static_cast<int>(bytes.size()), CV_8U, bytes.data()), cv::IMREAD_UNCHANGED);
}

cv::Mat decode_as(std::string_view format, std::string& bytes) {
  cv::Mat samples = decode_unchanged(bytes);
  if (samples.empty()) throw_damaged(format);
  return samples;
}

std::size_t big_endian(std::string_view bytes) {
  std::size_t number = 0;
  for (const unsigned char byte : bytes) number = number << 8 | byte;
  return number;
}

std::size_t little_endian(std::string_view bytes) { return big_endian(std::string(bytes.rbegin(), bytes.rend())); }

// The first `count` bytes, which must be there.
std::string_view take(std::string_view& bytes, std::size_t count) {
  if (bytes.size() < count) throw_cut_off();
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

// The data of the first chunk of each type.
using Chunks = std::map<std::string_view, std::string_view>;

Chunks png_chunks(std::string_view bytes) {
  Chunks chunks;
  take(bytes, 8);  // The signature.
  while (!chunks.contains("IEND")) {
    const std::size_t size = big_endian(take(bytes, 4));
    const std::string_view type = take(bytes, 4);
    chunks.emplace(type, take(bytes, size));
    take(bytes, 4);  // The checksum, which libpng tests.
  }
  return chunks;
}

Chunks webp_chunks(std::string_view bytes) {
  const std::string_view header = take(bytes, 12);
  if (!header.ends_with("WEBP")) throw Error("it is a video or a sound, not a picture");
  bytes = take(bytes, little_endian(header.substr(4, 4)) - 4);
  Chunks chunks;
  while (!bytes.empty()) {
    const std::string_view type = take(bytes, 4);
    const std::size_t size = little_endian(take(bytes, 4));
    chunks.emplace(type, take(bytes, size));
    if (!bytes.empty()) take(bytes, size % 2);
  }
  return chunks;
}

// The next word of a Netpbm header, in which a comment runs from # to the line's end.
std::string_view take_word(std::string_view& header) {
  while (true) {
    take(header, header.find_first_not_of(" \t\r\n"));
    if (!header.starts_with('#')) return take(header, header.find_first_of(" \t\r\n#"));
    take(header, header.find_first_of("\r\n"));
  }
}

}  // namespace

Decoded decode_png(std::string& bytes) {
  Chunks chunks = png_chunks(bytes);
  cv::Mat samples = decode_as("PNG", bytes);
  // In a grey PNG one value may stand for transparent. OpenCV widens samples of 1, 2 and 4 bits to 8.
  if (samples.channels() == 1 && chunks["tRNS"].size() == 2) {
    const auto bits = static_cast<unsigned char>(chunks["IHDR"].at(8));
    const std::size_t white = bits == 16 ? 65535 : 255;
    const std::size_t transparent = big_endian(chunks["tRNS"]) * (white / ((1U << bits) - 1));
    samples.setTo(static_cast<double>(white), samples == static_cast<double>(transparent));
  }
  return {samples, orientation_in_exif(chunks["eXIf"])};
}

Decoded decode_webp(std::string& bytes) {
  Chunks chunks = webp_chunks(bytes);
  if (chunks.contains("ANIM")) throw Error("it is an animated WebP; save one frame as a picture");
  return {decode_as("WebP", bytes), orientation_in_exif(chunks["EXIF"])};
}

Decoded decode_bmp(std::string& bytes) {
  cv::Mat samples = decode_as("BMP", bytes);
  // Many programs leave the fourth byte of a 32-bit pixel at zero, and do not mean it as alpha.
  if (samples.channels() == 4 && cv::sum(samples)[3] == 0) samples += cv::Scalar(0, 0, 0, 255);
  // OpenCV widens the 5 or 6 bits of each colour in a 16-bit pixel with zeros, which leaves white at 248 or 252.
  const auto field = [&](std::size_t at, std::size_t size) {
    return little_endian(std::string_view(bytes).substr(std::min(at, bytes.size()), size));
  };
  constexpr std::size_t kHeaderSizeAt = 14, kBitsAt = 28, kCompressionAt = 30, kGreenMaskAt = 58;
  if (field(kHeaderSizeAt, 4) >= 40 && field(kBitsAt, 2) == 16) {
    const double top_green = field(kCompressionAt, 4) != 0 && field(kGreenMaskAt, 4) == 0x7E0 ? 252 : 248;
    cv::multiply(samples, cv::Scalar(255.0 / 248, 255 / top_green, 255.0 / 248), samples);
  }
  return {samples};
}

Decoded decode_netpbm(std::string& bytes) {
  if (bytes.starts_with("P7")) throw Error("PAM files cannot be read; save it as PNG");
  std::string_view header = bytes;
  for (int word = 0; word < 3; ++word) take_word(header);  // The signature, the width and the height.
  const std::string_view maxval_text = take_word(header);
  std::uint16_t maxval = 0;
  std::from_chars(maxval_text.begin(), maxval_text.end(), maxval);
  if (maxval == 0) throw_damaged("Netpbm");
  // Told that maxval is the full range, OpenCV hands over the samples as they are; else it scales some and not others.
  bytes.replace(maxval_text.data() - bytes.data(), maxval_text.size(), maxval > 255 ? "65535" : "255");
  if (bytes.starts_with("P2") || bytes.starts_with("P3")) bytes += '\n';  // It wants one after the last number.
  return {.samples = decode_as("Netpbm", bytes), .full_scale = maxval};
}

Decoded decode_other(std::string& bytes) {
  const cv::Mat samples = decode_unchanged(bytes);
  if (samples.empty()) {
    throw Error("it is damaged, or not a picture in a known format such as PNG, JPEG, GIF, TIFF, WebP, BMP or PGM");
  }
  return {samples};
}

}  // namespace cnum::io
