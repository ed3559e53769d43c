// colors= and range=, and the instruction COLOR.
#pragma once

#include "vm/instructions/call.h"
#include "vm/io/drawing/drawing.h"

namespace cnum {

// Loads its module.
const io::Drawing& drawing();

// `own`, then colors= and range=.
std::vector<Parameter> with_colour_options(std::vector<Parameter> own);
// Likewise, and over= and opacity=.
std::vector<Parameter> with_overlay_options(std::vector<Parameter> own);
bool asks_for_colours(const Call& call);

// Of an option such as range=[0 1], which was given: two different, finite numbers.
std::array<double, 2> ends_of(const Call& call, std::string_view name);

struct ColourScale {
  std::vector<io::Rgb> colours;
  std::array<double, 2> range{0, 1};  // The values of the first colour and the last.
  bool is_of_labels = false;

  // Nothing for NaN.
  std::optional<io::Rgb> colour_of(double value) const;
};

ColourScale colour_scale(const Call& call, const ArrayPtr& image, std::string_view usual_map);

// The image as the call's options colour it: red, green and blue in the run's levels. NaN stays, unless a photo lies
// under it.
ArrayPtr coloured(const Call& call, const ArrayPtr& image, std::string_view usual_map = "gray");

Instruction colour_instruction();

}  // namespace cnum
