// What the instructions that read and write images share.
#pragma once

#include "vm/instructions/animations.h"
#include "vm/instructions/call.h"
#include "vm/instructions/foresight.h"
#include "vm/io/frames.h"

namespace cnum {

// black= and white=.
std::vector<Parameter> with_level_options(std::vector<Parameter> own);
io::Levels levels_of(const Call& call);

void check_takes_colours(const std::string& file);

Parameter fps_option();
// From fps=, or else from the source of the innermost `frames`, if that is wanted.
io::FrameRate frame_rate_of(const Call& call, bool follows_source);

// Writes the call's `file`, of any kind; an animation gains a frame.
void write_image(Call& call, const ArrayPtr& image, const io::WriteOptions& options);

void foresee_image_file(const Call& call, const io::WriteOptions& options, Foresight& foresight);
// Notes that the call writes the file of that operand or option, and gives its name if that is known.
const std::string* foresee_write(const Call& call, std::string_view parameter, Foresight& foresight);

// What each round of `frames` runs.
const Instruction& frames_instruction();

}  // namespace cnum
