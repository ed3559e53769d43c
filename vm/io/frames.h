// Sequences of images, in and out. They stream: one frame is held at a time. Every failure is an Error that names the
// file.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "vm/io/animation_codecs.h"
#include "vm/io/files.h"
#include "vm/io/output_file.h"

namespace cnum::io {

// A video, an animated GIF, any file that read_array() takes, or a pattern such as "scans/*.png".
class FrameReader {
 public:
  // The root reads for all ranks.
  FrameReader(const std::string& source, Communicator& communicator);

  // Goes to the next frame; false after the last.
  bool advance();

  Index index() const { return index_; }
  const std::string& file() const { return name_; }
  Contents read(const ReadOptions& options, Backend& backend) const;

 private:
  bool advance_here();

  Communicator* communicator_;
  std::vector<std::string> files_;
  std::string name_;
  Index file_ = -1;
  Index index_ = -1;
  std::unique_ptr<FrameDecoder> decoder_;
  std::optional<Picture> picture_;  // The decoder's.
};

inline constexpr double kUsualFramesASecond = 25;

// Without finish() the file stays as it was.
class AnimationWriter {
 public:
  AnimationWriter(std::filesystem::path file, double frames_a_second);

  void add(const Array& frame, const WriteOptions& options);
  void finish();

 private:
  std::filesystem::path file_;
  std::unique_ptr<OutputFile> output_;
  std::unique_ptr<FrameEncoder> encoder_;
  std::optional<Shape> size_;
};

}  // namespace cnum::io
