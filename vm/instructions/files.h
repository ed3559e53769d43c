// What the instructions that read and write images share.
#pragma once

#include <map>
#include <set>

#include "vm/instructions/call.h"
#include "vm/io/frames.h"

namespace cnum {

// black= and white=.
std::vector<Parameter> with_level_options(std::vector<Parameter> own);
io::Levels levels_of(const Call& call);

Parameter fps_option();
// From fps=.
double frames_a_second(const Call& call);

// The animations that a run is writing. They are complete when it ends.
class Animations {
 public:
  struct Frame {
    std::string file;
    ArrayPtr image;
    io::Levels levels;
    double frames_a_second = io::kUsualFramesASecond;
  };

  void add(Communicator& communicator, const Frame& frame);
  void finish();

  // Of a run that is one frame of another: what waits for that one's animations, and what it has written itself.
  struct Held {
    std::vector<Frame> frames;
    std::set<std::string> other_files;
  };
  std::optional<Held> held;
  void note_other_file(const std::string& file) {
    if (held) held->other_files.insert(file);
  }

 private:
  std::map<std::filesystem::path, io::AnimationWriter> writers_;
};

// Writes the call's `file`, of any kind; an animation gains a frame.
void write_image(Call& call, const ArrayPtr& image, const io::WriteOptions& options);

// What each round of `frames` runs.
const Instruction& frames_instruction();

}  // namespace cnum
