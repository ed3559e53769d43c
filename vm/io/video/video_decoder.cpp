// Reading video: decodes the demuxer's packets, tells damage from a trimmed start, and gives each frame its time.
#include "vm/io/video/video_decoder.h"

#include <fmt/format.h>

#include "vm/io/video/demuxer.h"
#include "vm/io/video/frame_converter.h"
#include "vm/io/video/orientation.h"

namespace cnum::io {
namespace {

const AVCodec& decoder_for(const AVStream& stream) {
  const AVCodecID id = stream.codecpar->codec_id;
  const AVCodec* codec = nullptr;
  // FFmpeg's own decoders ignore WebM's alpha.
  if (has_tag(stream, "alpha_mode", "1") && (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9)) {
    codec = avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
  }
  if (codec == nullptr) codec = avcodec_find_decoder(id);
  if (codec == nullptr) throw Error(fmt::format("FFmpeg has no decoder for its codec ({})", avcodec_get_name(id)));
  return *codec;
}

// A stream that was cut out of another may start with packets that refer to frames before the cut: those ahead of its
// first key frame, and those that follow that one but are shown before it. They are no damage.
class LeadIn {
 public:
  void pass(const AVPacket& packet) {
    if (has_key_) {
      is_over_ = is_over_ || packet.pts == AV_NOPTS_VALUE || packet.pts >= key_time_;
    } else if ((packet.flags & AV_PKT_FLAG_KEY) != 0) {
      has_key_ = true;
      key_time_ = packet.pts;
    }
    excuses_ = !has_key_ || (!is_over_ && packet.pts < key_time_);
  }

  // Whether the last packet may fail.
  bool excuses() const { return excuses_; }

 private:
  bool has_key_ = false;
  bool is_over_ = false;
  bool excuses_ = true;
  std::int64_t key_time_ = 0;
};

class VideoDecoder final : public FrameDecoder {
 public:
  VideoDecoder(const std::string& file, InterruptPoll poll)
      : poll_(poll), demuxer_(file), converter_(demuxer_.stream()), orientation_(demuxer_.stream()) {
    const AVStream& stream = demuxer_.stream();
    const LogCapture quiet;
    codec_.reset(allocated(avcodec_alloc_context3(&decoder_for(stream))));
    check_ffmpeg(avcodec_parameters_to_context(codec_.get(), stream.codecpar), "decode it");
    codec_->pkt_timebase = stream.time_base;
    codec_->thread_count = 1;  // With more, FFmpeg loses some of its marks of damage.
    // H.264 marks the frames that it has patched up, and its strict mode refuses sound files that were trimmed.
    codec_->err_recognition = AV_EF_CRCCHECK | (codec_->codec_id == AV_CODEC_ID_H264 ? 0 : AV_EF_EXPLODE);
    if (avcodec_open2(codec_.get(), nullptr, nullptr) < 0) throw Error(kNoFrame);
    timing_.rate = demuxer_.rate();
  }

  std::optional<Picture> next() override {
    try {
      if (!decode()) {
        if (frames_ == 0) throw Error(kNoFrame);
        return std::nullopt;
      }
    } catch (const VideoDamage& damage) {
      throw Error(fmt::format("it is damaged or cut off after {} frames: {}", frames_, damage.what()));
    }
    const LogCapture quiet;
    note_time();
    ++frames_;
    orientation_.follow(*frame_);
    return orientation_.upright(converter_.picture_of(*frame_));
  }

  FrameTiming timing() const override { return timing_; }

 private:
  static constexpr const char* kNoFrame = "it has no frame that FFmpeg can decode, so it is no video or is damaged";

  // False after the last frame.
  bool decode() {
    while (true) {
      poll_();
      // FFV1 tells of a wrong checksum only in the log, where other decoders also complain of sound files.
      const LogCapture log(codec_->codec_id == AV_CODEC_ID_FFV1 ? codec_.get() : nullptr);
      int status = avcodec_receive_frame(codec_.get(), frame_.get());
      if (status == AVERROR_EOF) return false;
      const bool has_frame = status >= 0;
      if (status == AVERROR(EAGAIN)) status = send_packet();
      if (!lead_in_.excuses()) {
        if (!log.error().empty()) throw VideoDamage(log.error());
        if (status < 0) throw VideoDamage(words_for(status));
      }
      if (!has_frame) continue;
      if (frame_->decode_error_flags != 0) throw VideoDamage("the next one does not decode in full");
      return true;
    }
  }

  int send_packet() {
    const AVPacket* packet = demuxer_.next();
    if (packet != nullptr && packet->size == 0) return 0;  // It repeats a frame, but would end the stream.
    if (packet != nullptr) lead_in_.pass(*packet);
    return avcodec_send_packet(codec_.get(), packet);
  }

  // A frame with no time, or with one that goes back as where recordings were joined, follows the last at the rate.
  void note_time() {
    const double expected =
        frames_ == 0 ? 0 : timing_.time + 1 / (timing_.rate > 0 ? timing_.rate : kUsualFramesASecond);
    const std::int64_t stamp = frame_->best_effort_timestamp;
    if (stamp != AV_NOPTS_VALUE && (!origin_ || stamp < last_stamp_)) origin_ = {stamp, expected};
    if (stamp == AV_NOPTS_VALUE) {
      timing_.time = expected;
    } else {
      const AVRational unit = demuxer_.stream().time_base;
      const double ticks = static_cast<double>(stamp) - static_cast<double>(origin_->stamp);
      timing_.time = origin_->time + ticks * unit.num / unit.den;
      last_stamp_ = stamp;
    }
  }

  struct Origin {
    std::int64_t stamp;
    double time;
  };

  InterruptPoll poll_;
  Demuxer demuxer_;
  FrameConverter converter_;
  VideoOrientation orientation_;
  Owned<AVCodecContext> codec_;
  Owned<AVFrame> frame_{allocated(av_frame_alloc())};
  LeadIn lead_in_;
  Index frames_ = 0;
  FrameTiming timing_;
  std::optional<Origin> origin_;
  std::int64_t last_stamp_ = 0;
};

}  // namespace

std::unique_ptr<FrameDecoder> video_decoder(const std::string& file, InterruptPoll poll) {
  return std::make_unique<VideoDecoder>(file, poll);
}

}  // namespace cnum::io
