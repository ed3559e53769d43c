// Writing video: puts a Compressor's packets into their container.
#include <algorithm>
#include <chrono>
#include <deque>
#include <exception>
#include <future>
#include <thread>
#include <utility>

#include "vm/io/video/compressor.h"
#include "vm/io/video/video_decoder.h"

namespace cnum::io {
namespace {

// A compressor takes megabytes and threads, and a script may have thousands of videos open. So a video only borrows
// its compressor from this list of the latest, and makes another if that one has gone.
class RecentCompressors {
 public:
  static void keep(const std::shared_ptr<Compressor>& compressor) {
    constexpr std::size_t kMost = 12;
    drop(compressor);
    list().push_back(compressor);
    if (list().size() > kMost) list().pop_front();
  }

  static void drop(const std::shared_ptr<Compressor>& compressor) { std::erase(list(), compressor); }

 private:
  static std::deque<std::shared_ptr<Compressor>>& list() {
    thread_local std::deque<std::shared_ptr<Compressor>> compressors;
    return compressors;
  }
};

// No encoder can be stopped within a frame, so a large one gets a thread, which an interrupt leaves behind.
Owned<AVPacket> compress_and_poll(const std::shared_ptr<Compressor>& compressor, const Picture& picture,
                                  InterruptPoll poll) {
  constexpr Index kQuickPixels = Index{1} << 19;
  if (picture.shape.plane_cells() <= kQuickPixels) return compressor->compress(picture);
  std::packaged_task<Owned<AVPacket>()> task([compressor, picture] { return compressor->compress(picture); });
  std::future<Owned<AVPacket>> packet = task.get_future();
  std::thread(std::move(task)).detach();
  while (packet.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) poll();
  return packet.get();
}

class VideoEncoder final : public FrameEncoder {
 public:
  explicit VideoEncoder(EncoderSetup setup) : setup_(std::move(setup)) {}
  ~VideoEncoder() override { RecentCompressors::drop(compressor_.lock()); }

  void add(const Picture& picture) override {
    // The limit is the ffmpeg command's, and keeps such rates as 120000 / 1001 exact.
    if (!format_) settings_ = {setup_.ending, av_d2q(setup_.frames_a_second, 1'001'000), picture.shape};
    // It is off the list while it works, so that none is used again whose last packet was lost.
    std::shared_ptr<Compressor> compressor = std::exchange(compressor_, {}).lock();
    RecentCompressors::drop(compressor);
    if (!compressor) compressor = std::make_shared<Compressor>(settings_);
    const Owned<AVPacket> packet = compress_and_poll(compressor, picture, setup_.poll);

    const LogCapture quiet;
    if (!format_) begin(compressor->codec());
    packet->pts = packet->dts = frames_;
    packet->duration = 1;
    av_packet_rescale_ts(packet.get(), av_inv_q(settings_.rate), format_->streams[0]->time_base);
    check(av_write_frame(format_.get(), packet.get()));
    ++frames_;
    RecentCompressors::keep(compressor);
    compressor_ = compressor;
  }

  void finish() override {
    const LogCapture quiet;
    check(av_write_trailer(format_.get()));
  }

 private:
  struct Free {
    void operator()(AVFormatContext* format) const {
      const LogCapture quiet;
      AVIOContext* bytes = format->pb;
      avformat_free_context(format);
      if (bytes != nullptr) av_freep(static_cast<void*>(&bytes->buffer));
      avio_context_free(&bytes);
    }
  };

  void begin(const AVCodecContext& codec) {
    constexpr int kBufferBytes = 1 << 14;
    AVFormatContext* format = nullptr;
    check(avformat_alloc_output_context2(&format, nullptr, setup_.ending.substr(1).c_str(), nullptr));
    format_.reset(format);
    format->flags |= AVFMT_FLAG_BITEXACT;  // The same frames make the same file.
    format->pb = allocated(avio_alloc_context(static_cast<unsigned char*>(allocated(av_malloc(kBufferBytes))),
                                              kBufferBytes, 1, this, nullptr, write, seek));
    // WebM holds a cluster of frames in memory.
    if (setup_.ending == ".webm") check(av_opt_set_int(format->priv_data, "cluster_size_limit", kBufferBytes, 0));
    AVStream& stream = *allocated(avformat_new_stream(format, nullptr));
    check(avcodec_parameters_from_context(stream.codecpar, &codec));
    stream.time_base = codec.time_base;
    stream.avg_frame_rate = codec.framerate;
    if (settings_.shape.channels == 1) check(av_dict_set(&stream.metadata, "encoder", kGreyEncoderTag, 0));
    check(avformat_write_header(format, nullptr));
  }

  // A muxer may overlook a failed write.
  void check(int status) const {
    if (failure_) std::rethrow_exception(failure_);
    check_ffmpeg(status, "write it");
  }

  // An exception must not pass through FFmpeg.
  template <class Work>
  static bool succeeds(void* encoder, const Work& work) {
    auto& self = *static_cast<VideoEncoder*>(encoder);
    try {
      if (!self.failure_) work(self.setup_);
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    return !self.failure_;
  }

  // The bytes are const from FFmpeg 7 on.
  template <class Byte>
  static int write(void* encoder, Byte* bytes, int count) {
    const std::string_view text(reinterpret_cast<const char*>(bytes), count);
    return succeeds(encoder, [&](const EncoderSetup& setup) { setup.write(text); }) ? count : AVERROR(EIO);
  }

  static std::int64_t seek(void* encoder, std::int64_t position, int whence) {
    if (whence != SEEK_SET) return AVERROR(ENOSYS);
    return succeeds(encoder, [&](const EncoderSetup& setup) { setup.seek(position); }) ? position : AVERROR(EIO);
  }

  EncoderSetup setup_;
  Compressor::Settings settings_{};
  std::weak_ptr<Compressor> compressor_;
  std::exception_ptr failure_;
  std::unique_ptr<AVFormatContext, Free> format_;
  std::int64_t frames_ = 0;
};

std::unique_ptr<FrameEncoder> video_encoder(EncoderSetup setup) {
  return std::make_unique<VideoEncoder>(std::move(setup));
}

}  // namespace

extern "C" __attribute__((visibility("default")))
const AnimationCodec cnum_animation_codec{video_decoder, video_encoder};

}  // namespace cnum::io
