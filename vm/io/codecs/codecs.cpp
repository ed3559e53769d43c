// The module's entry points.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <opencv2/imgcodecs.hpp>

#include "vm/io/codecs/decoders.h"
#include "vm/io/codecs/quiet.h"
#include "vm/io/picture_codecs.h"

namespace cnum::io {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;
  Decoded (*decode)(std::string& bytes);
};

constexpr std::array kSignatures{
    Signature{"\x89PNG", decode_png},  Signature{"\xFF\xD8", decode_jpeg}, Signature{"GIF8", decode_gif},
    Signature{"II*\0"sv, decode_tiff}, Signature{"MM\0*"sv, decode_tiff},  Signature{"II+\0"sv, decode_tiff},
    Signature{"MM\0+"sv, decode_tiff}, Signature{"RIFF", decode_webp},     Signature{"BM", decode_bmp},
    Signature{"P2", decode_netpbm},    Signature{"P3", decode_netpbm},     Signature{"P5", decode_netpbm},
    Signature{"P6", decode_netpbm},    Signature{"P7", decode_netpbm},
};

Decoded decode_by_signature(std::string& bytes) {
  for (const Signature& signature : kSignatures) {
    if (bytes.starts_with(signature.start)) return signature.decode(bytes);
  }
  return decode_other(bytes);
}

// Orientations 5 to 8 are 1 to 4 after a transposition.
cv::Mat upright(cv::Mat samples, int orientation) {
  constexpr std::array kFlipCodes{1, -1, 0};  // For 2, 3 and 4: left to right, both ways, top to bottom.
  if (orientation < 1 || orientation > 8) return samples;
  if (orientation > 4) samples = samples.t();
  if (const int flip = (orientation - 1) % 4; flip > 0) cv::flip(samples, samples, kFlipCodes[flip - 1]);
  return samples;
}

Picture decode(std::string bytes) {
  return quietly([&] {
    const Decoded decoded = decode_by_signature(bytes);
    std::string().swap(bytes);
    const auto samples = std::make_shared<cv::Mat>(upright(decoded.samples, decoded.orientation));
    const auto [type, full_scale] = sample_kind(*samples);
    return Picture{.shape = {samples->rows, samples->cols, samples->channels()},
                   .type = type,
                   .full_scale = decoded.full_scale.value_or(full_scale),
                   .premultiplied = decoded.premultiplied,
                   .samples = {samples, samples->data}};
  });
}

std::vector<std::uint8_t> encode(const Picture& picture, const std::string& ending) {
  return quietly([&] {
    const auto [height, width, channels, filters] = picture.shape;
    const int type = CV_MAKETYPE(picture.type == SampleType::u8 ? CV_8U : CV_16U, static_cast<int>(channels));
    const cv::Mat samples(static_cast<int>(height), static_cast<int>(width), type, picture.samples.get());
    // Room that stays untouched costs no memory, while a vector that grows holds its bytes twice.
    std::vector<std::uint8_t> bytes;
    bytes.reserve(samples.total() * samples.elemSize() * 3 / 2);
    if (!cv::imencode(ending, samples, bytes)) throw Error("OpenCV cannot encode it");
    return bytes;
  });
}

}  // namespace

SampleKind sample_kind(const cv::Mat& samples) {
  switch (samples.depth()) {
    case CV_8U:
      return {SampleType::u8, 255};
    case CV_16U:
      return {SampleType::u16, 65535};
    case CV_32F:
      return {SampleType::f32, 1};
    case CV_64F:
      return {SampleType::f64, 1};
    default:
      throw Error("its samples are signed or 32-bit integers, which have no agreed black and white; save it as .npy");
  }
}

void check_picture_size(Index height, Index width) {
  if (std::min(height, width) < 1) throw Error("the picture is empty");
  if (std::max(height, width) > kMaxPictureSide || height * width > kMaxPicturePixels) {
    throw Error(fmt::format("a picture of {} x {} is beyond 2^20 a side or 2^30 pixels", height, width));
  }
}

void throw_damaged(std::string_view format) { throw Error(fmt::format("the {} data is damaged or cut off", format)); }

void throw_cut_off() { throw Error("the file is cut off"); }

extern "C" __attribute__((visibility("default"))) const PictureCodecs cnum_picture_codecs{decode, encode};

}  // namespace cnum::io
