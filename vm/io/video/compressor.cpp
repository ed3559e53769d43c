#include "vm/io/video/compressor.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "backends/base/error.h"

namespace cnum::io {
namespace {

void set_option(AVCodecContext& codec, const char* name, const char* value) {
  check_ffmpeg(av_opt_set(&codec, name, value, AV_OPT_SEARCH_CHILDREN), fmt::format("set {} to {}", name, value));
}

// BT.601 is all that VP8 has, and what readers assume that ignore the tag.
void use_yuv(AVCodecContext& codec) {
  codec.pix_fmt = AV_PIX_FMT_YUV420P;
  codec.colorspace = AVCOL_SPC_SMPTE170M;
  codec.color_range = AVCOL_RANGE_MPEG;
  codec.chroma_sample_location = AVCHROMA_LOC_CENTER;
  codec.gop_size = 250;
}

void set_up_h264(AVCodecContext& codec) {
  use_yuv(codec);
  codec.width += codec.width % 2;
  codec.height += codec.height % 2;
  set_option(codec, "preset", "veryfast");
  set_option(codec, "tune", "zerolatency");
  set_option(codec, "crf", "20");
}

// One quantiser for all frames, so that the quality depends on neither size nor rate.
void set_up_vp8(AVCodecContext& codec) {
  use_yuv(codec);
  codec.thread_count = 1;  // libvpx's threads spin while they wait.
  codec.qmin = codec.qmax = 10;
  codec.bit_rate = 100'000'000;
  set_option(codec, "lag-in-frames", "0");
  set_option(codec, "deadline", "realtime");
  set_option(codec, "cpu-used", "-6");  // A positive number would adapt to the machine's load.
}

void set_up_ffv1(AVCodecContext& codec, bool is_grey) {
  codec.pix_fmt = is_grey ? AV_PIX_FMT_GRAY8 : AV_PIX_FMT_0RGB32;
  codec.color_range = AVCOL_RANGE_JPEG;
  // Version 3 has checksums and threads, but cuts a frame into slices, which fail where they are tiny.
  codec.level = std::min(codec.width, codec.height) >= 16 ? 3 : 1;
}

// With the last row and column repeated up to that size, and with room for swscale to read beyond the end.
std::vector<std::uint8_t> padded(const Picture& picture, Index height, Index width) {
  const Shape& shape = picture.shape;
  const Index row_bytes = shape.width * shape.channels;
  std::vector<std::uint8_t> samples(height * width * shape.channels + AV_INPUT_BUFFER_PADDING_SIZE);
  auto to = samples.begin();
  for (Index row = 0; row < height; ++row) {
    const auto* from =
        static_cast<const std::uint8_t*>(picture.samples.get()) + std::min(row, shape.height - 1) * row_bytes;
    to = std::copy_n(from, row_bytes, to);
    if (width > shape.width) to = std::copy_n(from + row_bytes - shape.channels, shape.channels, to);
  }
  return samples;
}

}  // namespace

Compressor::Compressor(const Settings& settings) {
  const LogCapture quiet;
  const char* name = settings.ending == ".mp4" ? "libx264" : settings.ending == ".webm" ? "libvpx" : "ffv1";
  const AVCodec* encoder = avcodec_find_encoder_by_name(name);
  if (encoder == nullptr) throw Error(fmt::format("the installed FFmpeg lacks the encoder {}", name));
  codec_.reset(allocated(avcodec_alloc_context3(encoder)));
  codec_->width = static_cast<int>(settings.shape.width);
  codec_->height = static_cast<int>(settings.shape.height);
  codec_->framerate = settings.rate;
  codec_->time_base = av_inv_q(settings.rate);
  codec_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  codec_->log_level_offset = AV_LOG_TRACE;  // For the encoder's own threads, and for its last words when it is freed.
  // The threads shape the stream, so their number does not depend on the machine.
  codec_->thread_count = static_cast<int>(std::clamp<Index>(settings.shape.plane_cells() >> 18, 1, 4));
  codec_->thread_type = FF_THREAD_SLICE;
  if (encoder->id == AV_CODEC_ID_H264) set_up_h264(*codec_);
  if (encoder->id == AV_CODEC_ID_VP8) set_up_vp8(*codec_);
  if (encoder->id == AV_CODEC_ID_FFV1) set_up_ffv1(*codec_, settings.shape.channels == 1);
  check_ffmpeg(avcodec_open2(codec_.get(), nullptr, nullptr),
               fmt::format("encode {} x {} pixels with {}", settings.shape.height, settings.shape.width, name));
}

Owned<AVPacket> Compressor::compress(const Picture& picture) {
  const LogCapture quiet;
  const std::vector<std::uint8_t> samples = padded(picture, codec_->height, codec_->width);
  const std::array<const std::uint8_t*, 4> planes{samples.data()};
  const std::array<int, 4> strides{codec_->width * static_cast<int>(picture.shape.channels)};
  AVFrame& frame = scaler_.convert({.width = codec_->width,
                                    .height = codec_->height,
                                    .from = picture.shape.channels == 1 ? AV_PIX_FMT_GRAY8 : AV_PIX_FMT_BGR24,
                                    .to = codec_->pix_fmt},
                                   planes.data(), strides.data());
  frame.pts = frames_++;
  frame.colorspace = codec_->colorspace;
  frame.color_range = codec_->color_range;
  Owned<AVPacket> packet(allocated(av_packet_alloc()));
  check_ffmpeg(avcodec_send_frame(codec_.get(), &frame), "encode this frame");
  check_ffmpeg(avcodec_receive_packet(codec_.get(), packet.get()), "encode this frame");
  return packet;
}

}  // namespace cnum::io
