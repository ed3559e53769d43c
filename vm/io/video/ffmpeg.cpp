#include "vm/io/video/ffmpeg.h"

#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <utility>

#include "backends/base/error.h"

namespace cnum::io {
namespace {

thread_local LogCapture* innermost_capture = nullptr;

// In 16.16 bits. swscale widens YUV by shifting, so its 16-bit white falls short of 65535 by this factor.
int gain_for(const Scaler::Task& task) {
  constexpr std::int64_t kOne = 1 << 16;
  const int depth = av_pix_fmt_desc_get(task.from)->comp[0].depth;
  if (!is_yuv_format(task.from) || depth <= 8) return kOne;
  const int unused_bits = 16 - (task.has_full_range ? std::min(depth, 16) : 8);
  return static_cast<int>(kOne * (kOne - 1) / (kOne - (1 << unused_bits)));
}

// swscale takes chroma to lie in the middle of its pixels, but most codecs have it at the left.
void place_chroma(SwsContext* context, const Scaler::Task& task) {
  const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(task.from);
  const bool is_left = task.chroma == AVCHROMA_LOC_LEFT || task.chroma == AVCHROMA_LOC_TOPLEFT;
  if (is_left && format.log2_chroma_w > 0) av_opt_set_int(context, "src_h_chr_pos", 0, 0);
  if (task.chroma == AVCHROMA_LOC_TOPLEFT && format.log2_chroma_h > 0) av_opt_set_int(context, "src_v_chr_pos", 0, 0);
}

}  // namespace

std::string words_for(int status) {
  if (status == AVERROR(ENOMEM)) throw std::bad_alloc();
  std::array<char, AV_ERROR_MAX_STRING_SIZE> words{};
  av_strerror(status, words.data(), words.size());
  return words.data();
}

void check_ffmpeg(int status, std::string_view task) {
  if (status < 0) throw Error(fmt::format("FFmpeg cannot {}: {}", task, words_for(status)));
}

bool has_tag(const AVStream& stream, const char* name, std::string_view value) {
  const AVDictionaryEntry* tag = av_dict_get(stream.metadata, name, nullptr, 0);
  return tag != nullptr && tag->value == value;
}

LogCapture::LogCapture(const void* source) : source_(source), outer_(std::exchange(innermost_capture, this)) {
  // Each time, since FFmpeg has one hook for the process, and damage would go unseen if another had taken it.
  av_log_set_callback(hook);
}

LogCapture::~LogCapture() { innermost_capture = outer_; }

void LogCapture::hook(void* source, int level, const char* format, va_list values) {
  LogCapture* capture = innermost_capture;
  if (capture == nullptr) return av_log_default_callback(source, level, format, values);
  if (source == nullptr || source != capture->source_ || level > AV_LOG_ERROR || !capture->error_.empty()) return;
  std::array<char, 200> text{};
  std::vsnprintf(text.data(), text.size(), format, values);
  capture->error_.assign(text.data(), std::strcspn(text.data(), "\n"));
}

AVFrame& Scaler::convert(const Task& task, const std::uint8_t* const* planes, const int* strides) {
  if (task != task_) prepare(task);
  check_ffmpeg(av_frame_make_writable(result_.get()), "hold a frame");
  check_ffmpeg(sws_scale(context_.get(), planes, strides, 0, task.height, result_->data, result_->linesize),
               "convert its pixels");
  return *result_;
}

void Scaler::prepare(const Task& task) {
  task_ = {};
  context_.reset(allocated(sws_alloc_context()));
  const auto range_of = [&](AVPixelFormat format) { return task.has_full_range || !is_yuv_format(format) ? 1 : 0; };
  // The ranges come first, as swscale picks a plain copy where they are alike.
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, int>>{
           {"srcw", task.width},
           {"srch", task.height},
           {"dstw", task.width},
           {"dsth", task.height},
           {"src_format", task.from},
           {"dst_format", task.to},
           {"src_range", range_of(task.from)},
           {"dst_range", range_of(task.to)},
           {"sws_flags", SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP}}) {
    check_ffmpeg(av_opt_set_int(context_.get(), name, value, 0), "convert its pixels");
  }
  place_chroma(context_.get(), task);
  check_ffmpeg(sws_init_context(context_.get(), nullptr, nullptr),
               fmt::format("convert pixels of the format {}", av_get_pix_fmt_name(task.from)));
  const int* matrix = sws_getCoefficients(task.matrix);
  sws_setColorspaceDetails(context_.get(), matrix, range_of(task.from), matrix, range_of(task.to), 0, gain_for(task),
                           1 << 16);

  result_.reset(allocated(av_frame_alloc()));
  result_->width = task.width;
  result_->height = task.height;
  result_->format = task.to;
  check_ffmpeg(av_frame_get_buffer(result_.get(), 0), "hold a frame");
  task_ = task;
}

bool is_grey_format(AVPixelFormat format) {
  return format != AV_PIX_FMT_PAL8 && av_pix_fmt_desc_get(format)->nb_components < 3;
}

bool is_yuv_format(AVPixelFormat format) {
  const AVPixFmtDescriptor& described = *av_pix_fmt_desc_get(format);
  return described.nb_components >= 3 && (described.flags & AV_PIX_FMT_FLAG_RGB) == 0;
}

}  // namespace cnum::io
