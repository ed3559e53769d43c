// Writes a video or a GIF, one frame at a time. Every failure is an Error that names the file.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "vm/io/animation_codecs.h"
#include "vm/io/files.h"
#include "vm/io/output_file.h"

namespace cnum::io {

struct FrameRate {
  double per_second = kUsualFramesASecond;
  bool is_of_source = false;  // The user did not ask for it, so a format that cannot go so fast drops frames.
};

// Throws Error if the user asked for more than the file's format allows. It loads no module.
void check_frame_rate(const std::filesystem::path& file, FrameRate rate);

// Without finish() the file stays as it was.
class AnimationWriter {
 public:
  AnimationWriter(std::filesystem::path file, FrameRate rate);
  ~AnimationWriter();

  // If it is interrupted, finish() completes the file without this frame.
  void add(const Array& frame, const WriteOptions& options);
  void finish();

 private:
  struct Draft;

  std::unique_ptr<Draft> new_draft() const;
  bool is_dropped() const;
  void rewrite_in_colour();

  std::filesystem::path file_;
  double rate_;
  std::unique_ptr<OutputFile> device_;  // The file, if it cannot be a draft's.
  std::unique_ptr<Draft> draft_;
  std::optional<Shape> size_;
  Index frames_ = 0;  // With those that were dropped.
  bool has_colour_ = false;
};

}  // namespace cnum::io
