// A decoder for each format. OpenCV does the work wherever it can be trusted to. It has no GIF, passes damaged JPEG
// and TIFF data in silence and misreads several TIFF layouts, so those three go to giflib, libjpeg and libtiff.
#pragma once

#include <opencv2/core.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "vm/io/animation_codecs.h"

namespace cnum::io {

struct Decoded {
  cv::Mat samples;                   // As in Picture, but as stored: `orientation` is still to be applied.
  int orientation = 1;               // As numbered in TIFF and EXIF.
  std::optional<double> full_scale;  // Where it is not that of the samples' type.
  bool premultiplied = false;
};

// Each may use up its argument.
Decoded decode_bmp(std::string& bytes);
Decoded decode_gif(std::string& bytes);
Decoded decode_jpeg(std::string& bytes);
Decoded decode_netpbm(std::string& bytes);
Decoded decode_png(std::string& bytes);
Decoded decode_tiff(std::string& bytes);
Decoded decode_webp(std::string& bytes);
Decoded decode_other(std::string& bytes);

std::unique_ptr<FrameDecoder> gif_decoder(const std::string& file);

struct SampleKind {
  SampleType type;
  double full_scale;
};

// Throws Error for a type that a Picture cannot have.
SampleKind sample_kind(const cv::Mat& samples);

// 1 if the EXIF block, with or without its "Exif" prefix, gives no orientation.
int orientation_in_exif(std::string_view exif);

// Throws Error unless the size is within the limits for pictures.
void check_picture_size(Index height, Index width);

[[noreturn]] void throw_damaged(std::string_view format);
[[noreturn]] void throw_cut_off();

}  // namespace cnum::io
