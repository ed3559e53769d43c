#include "vm/io/video/frame_converter.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "backends/base/error.h"

namespace cnum::io {
namespace {

AVPixelFormat format_of(const AVFrame& frame) { return static_cast<AVPixelFormat>(frame.format); }

// This is how AVI files from cameras and ImageJ hold grey.
bool has_palette_of_all_greys(const AVFrame& frame) {
  if (frame.format != AV_PIX_FMT_PAL8) return false;
  std::array<std::uint32_t, AVPALETTE_COUNT> palette{};
  std::memcpy(palette.data(), frame.data[1], sizeof palette);
  const auto grey = [](std::uint32_t level) { return 0xFF000000 | level * 0x010101; };
  bool rises = true;
  bool falls = true;
  for (std::uint32_t i = 0; i < palette.size(); ++i) {
    rises = rises && palette[i] == grey(i);
    falls = falls && palette[i] == grey(255 - i);
  }
  return rises || falls;
}

// Of YUV 4:2:0, allowing for a lossy codec.
bool has_neutral_chroma(const AVFrame& frame) {
  const auto is_neutral = [](int sample) { return std::abs(sample - 128) <= 8; };
  for (const int plane : {1, 2}) {
    for (Index row = 0; row < (frame.height + 1) / 2; ++row) {
      const std::uint8_t* samples = frame.data[plane] + row * frame.linesize[plane];
      if (!std::all_of(samples, samples + (frame.width + 1) / 2, is_neutral)) return false;
    }
  }
  return true;
}

AVColorSpace matrix_of(const AVFrame& frame) {
  if (!is_yuv_format(format_of(frame))) return AVCOL_SPC_SMPTE170M;
  switch (frame.colorspace) {
    case AVCOL_SPC_BT709:
    case AVCOL_SPC_FCC:
    case AVCOL_SPC_SMPTE240M:
    case AVCOL_SPC_BT2020_NCL:
      return frame.colorspace;
    case AVCOL_SPC_YCGCO:
    case AVCOL_SPC_BT2020_CL:
    case AVCOL_SPC_SMPTE2085:
    case AVCOL_SPC_ICTCP:
      throw Error(fmt::format("FFmpeg cannot convert its colour matrix, {}", av_color_space_name(frame.colorspace)));
    default:
      return AVCOL_SPC_SMPTE170M;  // BT.601, which FFmpeg assumes where there is no tag.
  }
}

// For grey and RGB of 9 to 16 bits, which swscale would rescale.
Picture stored_samples(const AVFrame& frame, int channels) {
  const AVPixFmtDescriptor* format = av_pix_fmt_desc_get(format_of(frame));
  const Shape shape{frame.height, frame.width, channels};
  const auto samples = std::make_shared_for_overwrite<std::uint16_t[]>(shape.cells());
  std::array<const std::uint8_t*, 4> planes{frame.data[0], frame.data[1], frame.data[2], frame.data[3]};
  std::vector<std::uint16_t> line(frame.width);
  for (int row = 0; row < frame.height; ++row) {
    for (int channel = 0; channel < channels; ++channel) {
      const bool is_alpha = channels % 2 == 0 && channel == channels - 1;
      const int part = is_alpha ? format->nb_components - 1 : format->nb_components < 3 ? 0 : 2 - channel;
      av_read_image_line(line.data(), planes.data(), frame.linesize, format, 0, row, part, frame.width, 0);
      for (Index col = 0; col < shape.width; ++col) samples[(row * shape.width + col) * channels + channel] = line[col];
    }
  }
  return {.shape = shape,
          .type = SampleType::u16,
          .full_scale = std::ldexp(1, format->comp[0].depth) - 1,
          .samples = samples};
}

}  // namespace

Picture FrameConverter::picture_of(const AVFrame& frame) {
  const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(format_of(frame));
  const bool is_grey_palette = has_palette_of_all_greys(frame);
  const bool has_alpha = (format.flags & AV_PIX_FMT_FLAG_ALPHA) != 0 && !is_grey_palette;
  const bool is_own_grey = is_tagged_grey_ && frame.format == AV_PIX_FMT_YUV420P && has_neutral_chroma(frame);
  const bool is_grey = is_grey_format(format_of(frame)) || is_grey_palette || is_own_grey;
  if (!starts_grey_) starts_grey_ = is_grey;
  if (*starts_grey_ && !is_grey) throw Error("it joins a grey video and a coloured one; encode it anew in colour");
  const int channels = (*starts_grey_ ? 1 : 3) + (has_alpha ? 1 : 0);
  const bool is_deep = format.comp[0].depth > 8 || (format.flags & AV_PIX_FMT_FLAG_BAYER && format.comp[1].depth > 4);
  const bool has_plain_samples = !is_yuv_format(format_of(frame)) && format.comp[0].depth <= 16 &&
                                 (format.flags & (AV_PIX_FMT_FLAG_FLOAT | AV_PIX_FMT_FLAG_BAYER)) == 0;
  return is_deep && has_plain_samples ? stored_samples(frame, channels) : through_swscale(frame, channels, is_deep);
}

Picture FrameConverter::through_swscale(const AVFrame& frame, int channels, bool is_deep) {
  constexpr std::array kShallow{AV_PIX_FMT_GRAY8, AV_PIX_FMT_YA8, AV_PIX_FMT_BGR24, AV_PIX_FMT_BGRA};
  constexpr std::array kDeep{AV_PIX_FMT_GRAY16, AV_PIX_FMT_YA16, AV_PIX_FMT_BGR48, AV_PIX_FMT_BGRA64};
  const bool is_jpeg = std::string_view(av_get_pix_fmt_name(format_of(frame))).starts_with("yuvj");
  const AVFrame& packed = scaler_.convert({.width = frame.width,
                                           .height = frame.height,
                                           .from = format_of(frame),
                                           .to = (is_deep ? kDeep : kShallow)[channels - 1],
                                           .matrix = matrix_of(frame),
                                           .has_full_range = is_jpeg || frame.color_range == AVCOL_RANGE_JPEG,
                                           .chroma = frame.chroma_location},
                                          frame.data, frame.linesize);
  const Shape shape{frame.height, frame.width, channels};
  const Index row_bytes = shape.width * channels * (is_deep ? 2 : 1);
  const auto samples = std::make_shared_for_overwrite<std::uint16_t[]>((shape.height * row_bytes + 1) / 2);
  for (Index row = 0; row < shape.height; ++row) {
    std::copy_n(packed.data[0] + row * packed.linesize[0], row_bytes,
                reinterpret_cast<std::uint8_t*>(samples.get()) + row * row_bytes);
  }
  return {.shape = shape,
          .type = is_deep ? SampleType::u16 : SampleType::u8,
          .full_scale = is_deep ? 65535.0 : 255.0,
          .samples = samples};
}

}  // namespace cnum::io
