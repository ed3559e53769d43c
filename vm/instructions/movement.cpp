// Instructions that move cells about.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backends/base/error.h"
#include "vm/instructions/boundaries.h"
#include "vm/instructions/catalogue.h"
#include "vm/values/in_place.h"

namespace cnum {
namespace {

constexpr Range kPlace{-kMaxSide, kMaxSide};
constexpr Range kSize{1, kMaxSide};

void give_moved(Call& call, const Operation& primitive, bool truth) {
  call.give("out", Image{call.context().backend().perform(primitive), truth});
}

void shift(Call& call) {
  const Image image = call.tracer().image(call["in"]);
  const std::string_view way = call.word("direction");
  const auto distance = static_cast<int>(call.whole("distance"));
  const int down = way.starts_with("north") ? distance : way.starts_with("south") ? -distance : 0;
  const int right = way.ends_with("west") ? distance : way.ends_with("east") ? -distance : 0;
  call.tracer().set_boundary(boundary_of(call));
  call.give("out", call.tracer().image(call.tracer().neighbour(image, down, right)));
}

void transpose(Call& call) {
  const Image image = call.tracer().image(call["in"]);
  give_moved(call, Transposition{image.array}, image.truth);
}

void broadcast(Call& call) {
  const Image image = call.tracer().image(call["in"]);
  const Shape& shape = image.array->shape();
  const bool copies_row = call.find("row") != nullptr;
  if (copies_row == (call.find("col") != nullptr)) throw Error("BROADCAST needs one of row= and col=");
  const Index index = call.whole(copies_row ? "row" : "col");
  const Index lines = copies_row ? shape.height : shape.width;
  if (index >= lines) {
    throw Error(fmt::format("there is no {} {} in an image of {}: they count from 0 to {}",
                            copies_row ? "row" : "column", index, to_string(shape), lines - 1));
  }
  give_moved(call, Spreading{image.array, copies_row ? Line::row : Line::col, index}, image.truth);
}

std::pair<Index, Index> corner_of(const Call& call) {
  return call.find("at") != nullptr ? call.pair("at", kPlace) : std::pair<Index, Index>();
}

void crop(Call& call) {
  const Image image = call.tracer().image(call["in"]);
  const Shape& whole = image.array->shape();
  const auto [top, left] = corner_of(call);
  Shape part = whole;
  std::tie(part.height, part.width) =
      call.find("size") != nullptr ? call.pair("size", kSize) : std::pair(whole.height - top, whole.width - left);
  if (std::min(top, left) < 0 || top >= whole.height || left >= whole.width) {
    throw Error(fmt::format("there is no cell [{} {}] in an image of {}", top, left, to_string(whole)));
  }
  if (top + part.height > whole.height || left + part.width > whole.width) {
    throw Error(fmt::format("a part of {} x {} at [{} {}] does not fit in an image of {}: there is room for {} x {}",
                            part.height, part.width, top, left, to_string(whole), whole.height - top,
                            whole.width - left));
  }
  give_moved(call, Overlay{part, image.array, nullptr, -top, -left}, image.truth);
}

void paste(Call& call) {
  const Image patch = call.tracer().image(call["piece"]);
  Image canvas = call.tracer().image(call["canvas"]);
  Shape stretched = canvas.array->shape();
  stretched.channels = patch.array->shape().channels;
  const std::optional<Shape> shape = common_shape(canvas.array->shape(), stretched);
  if (!shape) {
    throw Error(fmt::format("the piece is {} and the canvas {}, but they must have the same channels, or either one",
                            to_string(patch.array->shape()), to_string(canvas.array->shape())));
  }
  const auto [top, left] = corner_of(call);
  const Overlay overlay{*shape, patch.array, std::move(canvas.array), top, left};
  constexpr long kRegisterAndOperand = 2;
  const ArrayPtr result =
      overlaid(call.context().backend(), overlay, call.replaces_registers ? kRegisterAndOperand : 0);
  call.give("canvas", Image{result, patch.truth && canvas.truth});
}

// The taps that take a line of `from` cells to one of `to`. Cell i covers the stretch from i to i + 1.
void choose_taps(Index from, Index to, bool nearest, Resampling& line) {
  const double scale = static_cast<double>(from) / static_cast<double>(to);
  // A new cell averages a stretch of its own length, or of one old cell, which is linear interpolation.
  const double stretch = std::max(scale, 1.0);
  line.taps = nearest ? 1 : static_cast<Index>(std::ceil(stretch)) + 1;
  for (Index cell = 0; cell < to; ++cell) {
    const double start = (static_cast<double>(cell) + 0.5) * scale - stretch / 2;
    for (Index tap = 0; tap < line.taps; ++tap) {
      const double place = std::floor(start) + static_cast<double>(tap);
      const double overlap = std::min(place + 1, start + stretch) - std::max(place, start);
      line.places.push_back(nearest ? (2 * cell + 1) * from / (2 * to)
                                    : std::clamp<Index>(std::lround(place), 0, from - 1));
      line.weights.push_back(nearest ? 1 : std::max(overlap, 0.0) / stretch);
    }
  }
}

void resize(Call& call) {
  Image image = call.tracer().image(call["in"]);
  if (call.find("size") == nullptr) throw Error("RESIZE needs size=[HEIGHT WIDTH]");
  const auto [height, width] = call.pair("size", kSize);
  check_limits({height, width, image.array->shape().channels});
  const bool nearest = call.word("method") == "nearest" || (call.word("method") == "auto" && image.truth);
  const bool rows_first = height < image.array->shape().height;  // Keeps what lies between small.
  for (const bool changes_height : {rows_first, !rows_first}) {
    const Shape old = image.array->shape();
    Resampling step{old, image.array->precision()};
    (changes_height ? step.shape.height : step.shape.width) = changes_height ? height : width;
    if (step.shape == old) continue;
    step.lines = changes_height ? Lines{image.array, old.channels, old.height, old.width}
                                : Lines{image.array, old.channels * old.height, old.width, 1};
    choose_taps(step.lines.length, changes_height ? height : width, nearest, step);
    image = {call.context().backend().perform(step), image.truth && nearest};
  }
  call.give("out", image);
}

}  // namespace

std::vector<Instruction> movement_instructions() {
  const Parameter in{"in", Type::image, "An image."};
  const Parameter out{"out", Type::destination, "The result."};
  const Parameter at{"at", Type::image, "The top left corner, [ROW COL]; by default [0 0]."};
  return {
      {.name = "SHIFT",
       .summary = "Moves every cell the same way.",
       .operands = {in,
                    out,
                    {.name = "direction",
                     .type = Type::word,
                     .help = "The way that the data moves; north is up.",
                     .words = {"north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"}},
                    {.name = "distance",
                     .type = Type::whole,
                     .help = "In cells.",
                     .presence = Presence::optional,
                     .range = kPlace,
                     .fallback = 1}},
       .options = with_boundary_options({}),
       .example = "SHIFT a out northwest 3 boundary=periodic",
       .run = shift},
      {.name = "TRANSPOSE",
       .summary = "Swaps rows and columns.",
       .operands = {in, out},
       .example = "TRANSPOSE a out",
       .run = transpose},
      {.name = "BROADCAST",
       .summary = "Copies one row over all rows, or one column over all columns.",
       .operands = {in, out},
       .options = {{.name = "row", .type = Type::whole, .help = "The row to copy, from 0.", .range = kCount},
                   {.name = "col", .type = Type::whole, .help = "Or the column.", .range = kCount}},
       .example = "BROADCAST a out row=3",
       .run = broadcast},
      {.name = "CROP",
       .summary = "Takes a rectangle out of an image.",
       .operands = {in, out},
       .options = {at, {"size", Type::image, "[HEIGHT WIDTH]; by default all that lies below and to the right."}},
       .example = "CROP a out at=[1 2] size=[2 3]",
       .run = crop},
      {.name = "PASTE",
       .summary = "Writes one image into another. What falls outside is left out.",
       .operands = {{"piece", Type::image, "An image."}, {"canvas", Type::changed, "An image."}},
       .options = {at},
       .example = "PASTE [1 2; 3 4] a at=[1 2]",
       .run = paste},
      {.name = "RESIZE",
       .summary = "Stretches or shrinks an image.",
       .operands = {in, out},
       .options = {{"size", Type::image, "[HEIGHT WIDTH]."},
                   {.name = "method",
                    .type = Type::word,
                    .help = "Smooth interpolates linearly, or averages areas when shrinking. Auto is that too, but "
                            "nearest for a truth image.",
                    .words = {"auto", "smooth", "nearest"}}},
       .example = "RESIZE a out size=[240 320]",
       .run = resize},
  };
}

}  // namespace cnum
