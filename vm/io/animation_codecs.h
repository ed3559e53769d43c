// What cnum sees of animations: the codecs' module has GIF, and a module of its own has OpenCV's videoio. Errors give
// the cause alone.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "vm/io/picture_codecs.h"

namespace cnum::io {

class FrameDecoder {
 public:
  virtual ~FrameDecoder() = default;

  // Nothing after the last. A picture lasts until the next call.
  virtual std::optional<Picture> next() = 0;
};

class FrameEncoder {
 public:
  virtual ~FrameEncoder() = default;

  // Of 8 bits, with 1 or 3 channels, and as large as the first.
  virtual void add(const Picture& picture) = 0;
  // After at least one.
  virtual void finish() = 0;
};

using ByteSink = std::function<void(std::string_view)>;

struct AnimationCodec {
  std::unique_ptr<FrameDecoder> (*decoder)(const std::string& file);
  // `ending` is in lower case, with its dot.
  std::unique_ptr<FrameEncoder> (*encoder)(const std::string& ending, double frames_a_second, ByteSink sink);
};

}  // namespace cnum::io
