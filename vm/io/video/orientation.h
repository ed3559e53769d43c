// How a video's frames are turned and mirrored for display.
#pragma once

#include "vm/io/picture_codecs.h"
#include "vm/io/video/ffmpeg.h"

namespace cnum::io {

class VideoOrientation {
 public:
  // Both throw Error for a turn that is no multiple of 90 degrees.
  explicit VideoOrientation(const AVStream& stream);
  // A frame may bring its own, which holds from then on.
  void follow(const AVFrame& frame);

  Picture upright(const Picture& stored) const;

 private:
  void take(const std::uint8_t* display_matrix);

  bool swaps_axes_ = false;
  bool mirrors_columns_ = false;  // Of the result, as are the rows.
  bool mirrors_rows_ = false;
};

}  // namespace cnum::io
