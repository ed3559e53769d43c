// What reading and writing share of FFmpeg: owners for its objects, its errors and log, and the conversion of pixels.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <memory>
#include <new>
#include <string>
#include <string_view>

namespace cnum::io {

// The "encoder" tag of a grey video whose codec stores colour all the same. The ffmpeg command keeps this tag when it
// copies a stream, and replaces it when it encodes the frames anew, perhaps with colour.
inline constexpr const char* kGreyEncoderTag = "cnum grey";

struct FreeInFfmpeg {
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
};

template <class Object>
using Owned = std::unique_ptr<Object, FreeInFfmpeg>;

template <class Object>
Object* allocated(Object* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

// FFmpeg's words for a negative status. Throws std::bad_alloc if that is what it means.
std::string words_for(int status);
// Throws Error, as "FFmpeg cannot TASK: cause", if the status is negative.
void check_ffmpeg(int status, std::string_view task);

bool has_tag(const AVStream& stream, const char* name, std::string_view value);

// While it lasts, what FFmpeg logs on this thread is not printed. Other messages go to FFmpeg's usual logger.
class LogCapture {
 public:
  // `source` is the context whose first error is kept. Some demuxers and decoders tell of damage in no other way.
  explicit LogCapture(const void* source = nullptr);
  LogCapture(const LogCapture&) = delete;
  LogCapture& operator=(const LogCapture&) = delete;
  ~LogCapture();

  // Empty if there was none.
  const std::string& error() const { return error_; }

 private:
  static void hook(void* source, int level, const char* format, va_list values);

  const void* source_;
  LogCapture* outer_;
  std::string error_;
};

// Converts pixels at one size, with chroma interpolated to every pixel. RGB and grey always have the full range.
class Scaler {
 public:
  struct Task {
    int width = 0;
    int height = 0;
    AVPixelFormat from = AV_PIX_FMT_NONE;
    AVPixelFormat to = AV_PIX_FMT_NONE;
    AVColorSpace matrix = AVCOL_SPC_SMPTE170M;  // Of the side that is YUV, as is the range.
    bool has_full_range = false;
    AVChromaLocation chroma = AVCHROMA_LOC_CENTER;  // Of the source.

    bool operator==(const Task&) const = default;
  };

  // The result lasts until the next call.
  AVFrame& convert(const Task& task, const std::uint8_t* const* planes, const int* strides);

 private:
  void prepare(const Task& task);

  Task task_;
  Owned<SwsContext> context_;
  Owned<AVFrame> result_;
};

bool is_grey_format(AVPixelFormat format);
bool is_yuv_format(AVPixelFormat format);

}  // namespace cnum::io
