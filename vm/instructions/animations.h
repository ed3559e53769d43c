#pragma once

#include <map>
#include <set>

#include "backends/interface/communicator.h"
#include "vm/instructions/observer.h"
#include "vm/instructions/tables.h"
#include "vm/io/animation_writer.h"

namespace cnum {

// The animations that a run is writing. They are complete when it ends.
class Animations {
 public:
  struct Frame {
    std::string file;
    ArrayPtr image;
    io::Levels levels;
    io::FrameRate rate;
  };

  void add(Communicator& communicator, const Frame& frame);
  // record= has a writer of its own. Throws Error if frames are added to the same file.
  void note_recording(const std::string& file);

  // A file or pattern that the run reads.
  void note_source(const std::string& source) { sources_.insert(source); }
  bool is_source(const std::filesystem::path& file) const;

  // After an interrupt, a part of an animation does not replace a file that the run reads. It cannot be interrupted.
  void finish(bool was_interrupted, Observer* observer);

  // Of a run that is one frame of another: what waits for that one's animations and tables, and what it has written
  // itself.
  struct Held {
    std::vector<Frame> frames;
    std::vector<TableRows> rows;
    std::set<std::string> other_files;
  };
  std::optional<Held> held;
  void note_other_file(const std::string& file) {
    if (held) held->other_files.insert(file);
  }

 private:
  // These two go by io::identity_of().
  std::map<std::filesystem::path, io::AnimationWriter> writers_;
  std::set<std::filesystem::path> recordings_;
  std::set<std::string> sources_;
};

// The Error for a file that both get.
[[noreturn]] void refuse_two_writers(const std::string& file);

}  // namespace cnum
