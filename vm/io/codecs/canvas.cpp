#include "vm/io/codecs/canvas.h"

#include <algorithm>
#include <cmath>

#include "vm/io/codecs/decoders.h"

namespace cnum::io {
namespace {

// Calls `visit` with each pixel's number in the patch and on the canvas.
template <class Visit>
void for_each_covered(const Patch& patch, const Shape& canvas, const Visit& visit) {
  const Shape& shape = patch.picture.shape;
  for (Index row = 0; row < std::min(shape.height, canvas.height - patch.top); ++row) {
    for (Index col = 0; col < std::min(shape.width, canvas.width - patch.left); ++col) {
      visit(row * shape.width + col, (patch.top + row) * canvas.width + patch.left + col);
    }
  }
}

// Frames may have palettes of their own, and then the numbers of an earlier one would mean other colours.
bool shows_only(const Palette& palette, const Picture& canvas, const Picture& indices) {
  for (Index at = 0; at < indices.shape.cells(); ++at) {
    const std::uint8_t* pixel = row_of(canvas, 0) + 4 * at;
    const std::size_t number = row_of(indices, 0)[at];
    if (pixel[3] == 0) continue;
    if (number >= palette.entries.size() || !std::equal(pixel, pixel + 3, palette.entries[number].begin()))
      return false;
  }
  return true;
}

// Where nothing shows, the number is the palette's transparent one, or else 0.
void keep_indices(const Picture& canvas, const Palette& palette, const Picture& indices) {
  const auto clear = std::ranges::find_if(palette.entries, [](const auto& entry) { return entry[3] == 0; });
  const auto blank = static_cast<std::uint8_t>(clear == palette.entries.end() ? 0 : clear - palette.entries.begin());
  for (Index at = 0; at < indices.shape.cells(); ++at) {
    const bool is_known = canvas.indices && row_of(canvas, 0)[4 * at + 3] != 0;
    row_of(indices, 0)[at] = is_known ? row_of(*canvas.indices, 0)[at] : blank;
  }
}

template <class Sample>
Picture painted(const Picture& under, const Patch& patch) {
  Picture canvas = with_alpha(under);
  const Picture& over = patch.picture;
  const Index colours = over.colours();
  const bool has_alpha = over.has_alpha();
  const double opaque = over.full_scale;
  const Picture indices = blank_picture({under.shape.height, under.shape.width}, SampleType::u8);
  if (over.indices) keep_indices(canvas, patch.palette, indices);
  for_each_covered(patch, canvas.shape, [&](Index in_patch, Index on_canvas) {
    const Sample* from = row_of<Sample>(over, 0) + in_patch * over.shape.channels;
    Sample* to = row_of<Sample>(canvas, 0) + on_canvas * (colours + 1);
    const double alpha = has_alpha ? from[colours] : opaque;
    if (!patch.blends || alpha == opaque || to[colours] == 0) {
      for (Index i = 0; i < colours; ++i) to[i] = from[i];
      to[colours] = static_cast<Sample>(alpha);
      if (over.indices) row_of(indices, 0)[on_canvas] = row_of(*over.indices, 0)[in_patch];
    } else if (alpha > 0) {
      const double rest = to[colours] * (1 - alpha / opaque);
      for (Index i = 0; i < colours; ++i) to[i] = std::lround((alpha * from[i] + rest * to[i]) / (alpha + rest));
      to[colours] = std::lround(alpha + rest);
    }
  });
  canvas.indices =
      over.indices && shows_only(patch.palette, canvas, indices) ? std::make_shared<Picture>(indices) : nullptr;
  return canvas;
}

Picture cleared(const Picture& shown, const Patch& patch) {
  Picture canvas = with_alpha(shown);
  const Index size = canvas.shape.channels * bytes_a_sample(canvas.type);
  for_each_covered(patch, canvas.shape, [&](Index, Index at) { std::fill_n(row_of(canvas, 0) + at * size, size, 0); });
  return canvas;
}

}  // namespace

Picture Canvas::frame(Index number, const Shape& size, const std::function<Patch(Index)>& patch_of) {
  if (number + 1 < painted_) painted_ = 0;
  for (; painted_ <= number; ++painted_) {
    answer_interrupt();
    const Patch patch = patch_of(painted_);
    const Picture& over = patch.picture;
    if (painted_ == 0) {
      left_ = blank_picture({size.height, size.width, over.colours() + 1}, over.type);
      left_.full_scale = over.full_scale;
    }
    const bool covers_all = patch.top == 0 && patch.left == 0 && Shape{over.shape.height, over.shape.width} == size;
    shown_ = covers_all && (painted_ == 0 || !patch.blends || !over.has_alpha())
                 ? over
                 : with_small_type(over.type, [&]<class Sample>(Sample) { return painted<Sample>(left_, patch); });
    if (patch.disposal == Disposal::keep) left_ = shown_;
    if (patch.disposal == Disposal::clear) left_ = cleared(shown_, patch);
  }
  return shown_;
}

}  // namespace cnum::io
