// Sequences of images to read. They stream: one frame is held at a time. Every failure is an Error that names the
// file.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "vm/io/animation_codecs.h"
#include "vm/io/files.h"
#include "vm/io/picture_bytes.h"

namespace cnum::io {

// The one file, or all that fit the pattern, in order. There is at least one.
std::vector<std::string> files_named_by(const std::string& source);

// A video, a stack, an animated picture, any file that read_array() takes, or a pattern such as "scans/*.png". All
// frames have one number of channels.
class FrameReader {
 public:
  // The root reads for all ranks.
  FrameReader(const std::string& source, Communicator& communicator);

  // Goes to the next frame; false after the last.
  bool advance();

  Index index() const { return index_; }
  const std::string& file() const { return name_; }
  // Frames a second, if the frame's file has a rate; and the frame's time in that file, in seconds. Stills are 1 / 25
  // apart.
  std::optional<double> rate() const { return timing_.rate > 0 ? std::optional(timing_.rate) : std::nullopt; }
  double time() const { return timing_.time; }
  Contents read(const ReadOptions& options, Backend& backend) const;

 private:
  // A file as its content tells. With neither pictures nor a video it is for read_array().
  struct OpenFile {
    std::unique_ptr<PictureBytes> bytes;
    std::unique_ptr<PictureFile> pictures;
    std::unique_ptr<FrameDecoder> video;
  };

  static OpenFile open_file(const std::string& file);
  bool advance_here();
  FrameTiming timing_here() const;
  bool source_has_colour() const;
  ArrayPtr read_picture_here(const ReadOptions& options, Backend& backend) const;

  Communicator* communicator_;
  std::vector<std::string> files_;
  std::string name_;
  Index file_ = -1;
  Index page_ = 0;
  Index index_ = -1;
  FrameTiming timing_;
  OpenFile open_;
  std::optional<Picture> picture_;  // The video's.
  // Both are settled by the first read().
  mutable std::optional<bool> has_colour_;
  mutable std::optional<Index> channels_;
};

}  // namespace cnum::io
