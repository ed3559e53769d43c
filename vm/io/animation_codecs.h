// What cnum sees of animations: the codecs' module has GIF, and a module of its own has FFmpeg. Errors give the
// cause alone.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "backends/base/interrupts.h"
#include "vm/io/picture_codecs.h"

namespace cnum::io {

inline constexpr double kUsualFramesASecond = 25;

struct FrameTiming {
  double time = 0;  // In seconds since the file's first frame.
  double rate = 0;  // Frames a second, on average; 0 if the file has no times.
};

class FrameDecoder {
 public:
  virtual ~FrameDecoder() = default;

  // Nothing after the last. A picture lasts until the next call.
  virtual std::optional<Picture> next() = 0;
  // Of the frame that next() gave last.
  virtual FrameTiming timing() const { return {}; }
};

class FrameEncoder {
 public:
  virtual ~FrameEncoder() = default;

  // Of 8 bits, with 1 or 3 channels, and as large as the first. A video whose first is grey takes no colour.
  virtual void add(const Picture& picture) = 0;
  // After at least one.
  virtual void finish() = 0;
};

// The caller's check_interrupt(). A module's own copy of that function knows of no run.
using InterruptPoll = void (*)();

struct EncoderSetup {
  std::string ending;  // In lower case, with its dot.
  double frames_a_second = kUsualFramesASecond;
  std::function<void(std::string_view)> write;
  std::function<void(std::int64_t)> seek;  // From the start. A GIF does without.
  InterruptPoll poll = nullptr;
};

struct AnimationCodec {
  std::unique_ptr<FrameDecoder> (*polling_decoder)(const std::string& file, InterruptPoll poll);
  std::unique_ptr<FrameEncoder> (*encoder)(EncoderSetup setup);

  std::unique_ptr<FrameDecoder> decoder(const std::string& file) const {
    return polling_decoder(file, check_interrupt);
  }
};

// By the file's ending. It loads the module.
const AnimationCodec& animation_codec_for(const std::filesystem::path& file);

}  // namespace cnum::io
