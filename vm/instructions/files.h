// What the instructions that read and write images share.
#pragma once

#include <map>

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
  // Writes a file of any kind; an animation gains a frame.
  void write(const std::string& file, const Array& image, const io::WriteOptions& options, double frames_a_second);
  void finish();

 private:
  std::map<std::filesystem::path, io::AnimationWriter> writers_;
};

// What each round of `frames` runs.
const Instruction& frames_instruction();

}  // namespace cnum
