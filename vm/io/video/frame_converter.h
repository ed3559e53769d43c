// Turns the decoded frames of one stream into pictures.
#pragma once

#include <optional>

#include "vm/io/picture_codecs.h"
#include "vm/io/video/ffmpeg.h"

namespace cnum::io {

class FrameConverter {
 public:
  explicit FrameConverter(const AVStream& stream) : is_tagged_grey_(has_tag(stream, "encoder", kGreyEncoderTag)) {}

  Picture picture_of(const AVFrame& frame);

 private:
  Picture through_swscale(const AVFrame& frame, int channels, bool is_deep);

  bool is_tagged_grey_;
  std::optional<bool> starts_grey_;
  Scaler scaler_;
};

}  // namespace cnum::io
