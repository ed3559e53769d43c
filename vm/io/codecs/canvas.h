// In an animated GIF or PNG each frame is a patch, painted onto what the frames before it left.
#pragma once

#include <functional>

#include "vm/io/codecs/samples.h"

namespace cnum::io {

// What becomes of a patch's place before the next is painted.
enum class Disposal : std::uint8_t { keep, clear, restore };

struct Patch {
  Picture picture;  // Of u8 or u16. What sticks out of the canvas is lost.
  Palette palette;  // If the picture has indices.
  Index top = 0;
  Index left = 0;
  bool blends = true;  // Or it replaces what is under it, even where it is transparent.
  Disposal disposal = Disposal::keep;
};

// It starts out transparent.
class Canvas {
 public:
  // It goes on from the frame before, or else starts again.
  Picture frame(Index number, const Shape& size, const std::function<Patch(Index)>& patch_of);

 private:
  Index painted_ = 0;
  Picture shown_;
  Picture left_;  // For the next frame.
};

}  // namespace cnum::io
