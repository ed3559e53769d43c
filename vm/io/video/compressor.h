// Encodes pictures as packets. It holds no frame back, so it can be dropped at any time: another with the same settings
// carries the stream on, from a key frame.
#pragma once

#include <string>

#include "vm/io/picture_codecs.h"
#include "vm/io/video/ffmpeg.h"

namespace cnum::io {

class Compressor {
 public:
  struct Settings {
    std::string ending;
    AVRational rate;
    Shape shape;  // A stream of 3 channels takes grey pictures too.
  };

  explicit Compressor(const Settings& settings);

  const AVCodecContext& codec() const { return *codec_; }
  Owned<AVPacket> compress(const Picture& picture);

 private:
  Owned<AVCodecContext> codec_;
  Scaler scaler_;
  std::int64_t frames_ = 0;
};

}  // namespace cnum::io
