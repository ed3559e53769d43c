#include <fmt/format.h>
#include <tiffio.h>

#include <algorithm>
#include <array>
#include <memory>
#include <sstream>
#include <tiffio.hxx>
#include <vector>

#include "backends/base/error.h"
#include "vm/io/codecs/decoders.h"

namespace cnum::io {
namespace {

template <class Value = std::uint16_t>
Value field(TIFF* tiff, std::uint32_t tag) {
  Value value = 0;
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

// What the sample after the colours holds.
std::uint16_t first_extra_sample(TIFF* tiff) {
  std::uint16_t count = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
  return count > 0 ? kinds[0] : EXTRASAMPLE_UNSPECIFIED;
}

int opencv_depth(TIFF* tiff) {
  const int bits = field(tiff, TIFFTAG_BITSPERSAMPLE);
  const int format = field(tiff, TIFFTAG_SAMPLEFORMAT);
  const bool is_float = format == SAMPLEFORMAT_IEEEFP;
  const bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
  if (is_unsigned && (bits == 8 || bits == 16)) return bits == 8 ? CV_8U : CV_16U;
  if (is_float && (bits == 32 || bits == 64)) return bits == 32 ? CV_32F : CV_64F;
  throw Error(fmt::format("its samples are {}-bit {}; save it with 8 or 16 unsigned bits or 32-bit floats, or as .npy",
                          bits,
                          is_float      ? "floats"
                          : is_unsigned ? "integers"
                                        : "signed or complex numbers"));
}

// Copies each strip or tile into place, with the first `colours` samples of a pixel in reverse order.
void read_blocks(TIFF* tiff, int colours, cv::Mat& samples) {
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const Index block_height = tiled ? field<std::uint32_t>(tiff, TIFFTAG_TILELENGTH)
                                   : std::min<Index>(field<std::uint32_t>(tiff, TIFFTAG_ROWSPERSTRIP), samples.rows);
  const Index block_width = tiled ? field<std::uint32_t>(tiff, TIFFTAG_TILEWIDTH) : samples.cols;
  check_picture_size(block_height, block_width);
  const int planes = field(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? samples.channels() : 1;
  cv::Mat block(static_cast<int>(block_height), static_cast<int>(block_width),
                CV_MAKETYPE(samples.depth(), samples.channels() / planes));

  for (int plane = 0; plane < planes; ++plane) {
    std::vector<int> from_to;
    for (int from = 0; from < block.channels(); ++from) {
      const int sample = plane + from;
      from_to.insert(from_to.end(), {from, sample < colours ? colours - 1 - sample : sample});
    }
    for (int row = 0; row < samples.rows; row += block.rows) {
      for (int col = 0; col < samples.cols; col += block.cols) {
        const cv::Rect place = cv::Rect(col, row, block.cols, block.rows) & cv::Rect({}, samples.size());
        const auto size = static_cast<tmsize_t>(block.step * place.height);
        const tmsize_t got =
            tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, col, row, 0, plane), block.data, size)
                  : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, row, plane), block.data, size);
        if (got != size) throw_damaged("TIFF");
        cv::mixChannels(block(cv::Rect({}, place.size())), samples(place), from_to);
      }
    }
  }
}

// Grey or RGB samples of whole bytes, at their full depth.
Decoded decode_samples(TIFF* tiff, cv::Size size, int photometric) {
  const int colours = photometric == PHOTOMETRIC_RGB ? 3 : 1;
  const int channels = field(tiff, TIFFTAG_SAMPLESPERPIXEL);
  const std::uint16_t extra = first_extra_sample(tiff);
  // Some programs, OpenCV among them, write RGBA and leave the fourth sample unnamed.
  const bool has_alpha = channels == colours + 1 && (colours == 3 || extra != EXTRASAMPLE_UNSPECIFIED);
  if (channels != colours && !has_alpha) {
    throw Error(fmt::format("its {} samples a pixel are neither grey nor RGB; save it as .npy", channels));
  }
  cv::Mat samples(size, CV_MAKETYPE(opencv_depth(tiff), channels));
  read_blocks(tiff, colours, samples);
  if (photometric == PHOTOMETRIC_MINISWHITE) {
    // Alpha, taken from 0, stays as it is.
    const cv::Scalar white(sample_kind(samples).full_scale, 0);
    cv::absdiff(samples, white, samples);
  }
  return {.samples = samples, .premultiplied = extra == EXTRASAMPLE_ASSOCALPHA};
}

// Palettes, inks, YCbCr and samples of under 8 bits, which libtiff turns into 8-bit RGBA.
Decoded decode_rendered(TIFF* tiff, cv::Size size) {
  std::array<char, 1024> reason{};
  if (TIFFRGBAImageOK(tiff, reason.data()) == 0) {
    throw Error(fmt::format("this kind of TIFF cannot be read ({})", reason.data()));
  }
  cv::Mat samples(size, CV_8UC4);
  auto* pixels = samples.ptr<std::uint32_t>();
  // Asked for the file's own orientation, libtiff flips nothing; it cannot transpose.
  if (TIFFReadRGBAImageOriented(tiff, size.width, size.height, pixels, field(tiff, TIFFTAG_ORIENTATION), 1) == 0) {
    throw_damaged("TIFF");
  }
  std::transform(pixels, pixels + samples.total(), samples.ptr<cv::Vec4b>(), [](std::uint32_t pixel) {
    return cv::Vec4b(TIFFGetB(pixel), TIFFGetG(pixel), TIFFGetR(pixel), TIFFGetA(pixel));
  });
  return {.samples = samples, .premultiplied = true};
}

}  // namespace

Decoded decode_tiff(std::string& bytes) {
  std::istringstream stream(std::move(bytes));
  const std::unique_ptr<TIFF, decltype(&TIFFClose)> owner(TIFFStreamOpen("picture", &stream), TIFFClose);
  TIFF* tiff = owner.get();
  // libtiff drops a tag that lies past the file's end with a warning; the stream remembers the failed read.
  if (tiff == nullptr || stream.fail()) throw_damaged("TIFF");
  const auto height = field<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH);
  const auto width = field<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH);
  check_picture_size(height, width);
  const cv::Size size(static_cast<int>(width), static_cast<int>(height));

  std::uint16_t photometric = PHOTOMETRIC_MINISBLACK;
  TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &photometric);
  // OpenCV writes floating-point colour so. libtiff would render it through a tone curve.
  if (photometric == PHOTOMETRIC_LOGLUV) {
    bytes = stream.str();
    return decode_other(bytes);
  }
  const bool plain = photometric <= PHOTOMETRIC_RGB && field(tiff, TIFFTAG_BITSPERSAMPLE) >= 8;
  Decoded decoded = plain ? decode_samples(tiff, size, photometric) : decode_rendered(tiff, size);
  decoded.orientation = field(tiff, TIFFTAG_ORIENTATION);
  return decoded;
}

}  // namespace cnum::io
