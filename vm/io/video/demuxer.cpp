#include "vm/io/video/demuxer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <span>

#include "vm/io/descriptor.h"
#include "vm/io/video/declared_length.h"

namespace cnum::io {
namespace {

constexpr const char* kLacksData = "a part of a frame is missing";

// FFmpeg also offers cover art as video, and draws text files as a terminal would.
bool is_moving_picture(const AVStream& stream) {
  constexpr std::array kTexts{AV_CODEC_ID_ANSI, AV_CODEC_ID_BINTEXT, AV_CODEC_ID_XBIN, AV_CODEC_ID_IDF};
  return stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO && (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) == 0 &&
         std::ranges::count(kTexts, stream.codecpar->codec_id) == 0;
}

double value_of(AVRational rate) { return rate.num > 0 && rate.den > 0 ? av_q2d(rate) : 0; }

}  // namespace

Demuxer::Demuxer(const std::string& file) : is_short_(is_shorter_than_declared(file)) {
  if (access(file.c_str(), R_OK) != 0) throw_system_error();
  AVFormatContext* format = allocated(avformat_alloc_context());
  // The list holds also for what a playlist names, and the prefix keeps a colon in the name from meaning a protocol.
  av_opt_set(format, "protocol_whitelist", "file", 0);
  const LogCapture quiet;
  if (avformat_open_input(&format, ("file:" + std::filesystem::absolute(file).string()).c_str(), nullptr, nullptr) <
      0) {
    throw Error(is_short_ ? "the file is cut off" : "it is no video that FFmpeg knows, or it is damaged or cut off");
  }
  format_.reset(format);
  const LogCapture log(format);
  avformat_find_stream_info(format, nullptr);  // It may fail for another stream's sake.
  early_error_ = log.error();
  choose_stream();
}

// As the ffmpeg command does: one that is marked as the default, and then the largest.
void Demuxer::choose_stream() {
  const auto rank = [](const AVStream* stream) {
    return std::pair((stream->disposition & AV_DISPOSITION_DEFAULT) != 0,
                     std::int64_t{stream->codecpar->width} * stream->codecpar->height);
  };
  for (AVStream* stream : std::span(format_->streams, format_->nb_streams)) {
    stream->discard = AVDISCARD_ALL;
    if (is_moving_picture(*stream) && (stream_ == nullptr || rank(stream) > rank(stream_))) stream_ = stream;
  }
  if (stream_ == nullptr) throw Error(is_short_ ? "the file is cut off" : "it holds no video");
  stream_->discard = AVDISCARD_DEFAULT;
}

double Demuxer::rate() const {
  const double average = value_of(stream_->avg_frame_rate);
  const double regular = value_of(av_guess_frame_rate(format_.get(), stream_, nullptr));
  // An average has the rounding of the times in it, and AVI's counts the empty slots between frames.
  const bool is_regular = std::abs(average - regular) < 5e-4 * regular || (is_format("avi") && regular < average);
  return average == 0 || (is_regular && regular > 0) ? regular : average;
}

const AVPacket* Demuxer::next() {
  const LogCapture log(format_.get());
  int status = 0;
  do {
    av_packet_unref(packet_.get());
    status = av_read_frame(format_.get(), packet_.get());
  } while (status == AVERROR(EAGAIN) || (status >= 0 && packet_->stream_index != stream_->index));
  if (!log.error().empty()) throw VideoDamage(log.error());
  if (status == AVERROR_EOF) {
    check_end();
    return nullptr;
  }
  if (status < 0) throw VideoDamage(words_for(status));
  check_packet();
  return packet_.get();
}

// A transport stream numbers its packets. The numbers jump where some are lost, but also where two recordings were
// joined, and there a key frame follows at once.
void Demuxer::check_packet() {
  constexpr int kMostPacketsBeforeKey = 2;  // FFmpeg's mark comes one early where it parses the stream.
  if (packet_->pos >= 0) last_position_ = packet_->pos;
  last_size_ = packet_->size;
  if (packets_since_gap_ > 0) {
    packets_since_gap_ = (packet_->flags & AV_PKT_FLAG_KEY) != 0 ? 0 : packets_since_gap_ + 1;
    if (packets_since_gap_ > kMostPacketsBeforeKey) throw VideoDamage(kLacksData);
  }
  if ((packet_->flags & AV_PKT_FLAG_CORRUPT) == 0) return;
  if (!is_format("mpegts")) throw VideoDamage(kLacksData);
  packets_since_gap_ = std::max(packets_since_gap_, 1);
}

void Demuxer::check_end() const {
  if (!early_error_.empty()) throw VideoDamage(early_error_);
  if (is_short_ || ends_within_a_packet()) throw VideoDamage("the file ends too early");
  if (packets_since_gap_ > 0) throw VideoDamage(kLacksData);
  if (format_->pb != nullptr && format_->pb->error < 0) throw VideoDamage(words_for(format_->pb->error));
}

// FFmpeg drops such a rest in silence.
bool Demuxer::ends_within_a_packet() const {
  const std::int64_t size = format_->pb != nullptr ? avio_size(format_->pb) : 0;
  if (size <= 0) return false;
  if (is_format("yuv4mpegpipe")) return size > last_position_ + last_size_;
  // A transport stream may also start within a packet.
  std::int64_t unit = 0;
  av_opt_get_int(format_.get(), "ts_packetsize", AV_OPT_SEARCH_CHILDREN, &unit);
  return unit > 0 && size % unit != 0 && (size - last_position_) % unit != 0;
}

}  // namespace cnum::io
