// The packets of a local file's main video stream. Errors give the cause alone.
#pragma once

#include "backends/base/error.h"
#include "vm/io/video/ffmpeg.h"

namespace cnum::io {

// The cause alone, to which the decoder adds the place.
class VideoDamage : public Error {
 public:
  using Error::Error;
};

class Demuxer {
 public:
  explicit Demuxer(const std::string& file);

  const AVStream& stream() const { return *stream_; }
  // Frames a second, on average; 0 if the file does not tell.
  double rate() const;

  // Null after the last. A packet lasts until the next call. Throws VideoDamage.
  const AVPacket* next();

 private:
  struct Close {
    void operator()(AVFormatContext* format) const { avformat_close_input(&format); }
  };

  bool is_format(std::string_view name) const { return format_->iformat->name == name; }
  void choose_stream();
  void check_packet();
  void check_end() const;
  bool ends_within_a_packet() const;

  std::unique_ptr<AVFormatContext, Close> format_;
  AVStream* stream_ = nullptr;
  Owned<AVPacket> packet_{allocated(av_packet_alloc())};
  bool is_short_;
  std::string early_error_;  // From the packets that FFmpeg reads ahead on opening.
  std::int64_t last_position_ = 0;
  int last_size_ = 0;
  int packets_since_gap_ = 0;  // 0 if there is no gap.
};

}  // namespace cnum::io
