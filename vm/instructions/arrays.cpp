// Instructions that join, split, sum up and list the cells of images.
#include "vm/instructions/arrays.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/base/error.h"
#include "backends/base/exact.h"
#include "vm/instructions/call.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/counting.h"

namespace cnum {
namespace {

// Of one channel of the first operand that has a size; the others may be numbers, which take it.
Shape plane_shape(Tracer& tracer, const std::vector<Value>& operands) {
  auto sized = std::ranges::find_if(operands, [](const Value& operand) { return shape_of(operand).has_value(); });
  if (sized == operands.end()) sized = std::ranges::find_if(operands, is_image);
  const Shape shape = tracer.shape(sized != operands.end() ? *sized : operands.front());
  return {shape.height, shape.width};
}

// `count` runs of `length` cells. A single run has one axis, which keeps it on the ranks of a cluster.
Rearrangement::Piece runs_of(const ArrayPtr& source, Index count, Index length, Index from, Index from_pitch, Index to,
                             Index to_pitch) {
  if (count == 1) return {source, {length}, {from, {1}}, {to, {1}}};
  return {source, {count, length}, {from, {from_pitch, 1}}, {to, {to_pitch, 1}}};
}

ArrayPtr batch_of(Backend& backend, const Arrays& arrays) {
  const Shape& first = arrays.front()->shape();
  Rearrangement joined{{first.height, first.width, 0}, arrays.front()->precision()};
  for (const ArrayPtr& array : arrays) {
    const Shape& own = array->shape();
    if (own.depth() != first.depth())
      throw Error(fmt::format("the images of a batch must have the same channels, but these are {} and {}",
                              to_string(first), to_string(own)));
    joined.pieces.push_back(runs_of(array, 1, own.cells(), 0, 0, joined.shape.cells(), 0));
    joined.shape = four_axes(joined.shape.filters + own.images(), own.depth(), own.height, own.width);
  }
  return backend.perform(joined);
}

void stack_channels(Call& call) {
  Tracer& tracer = call.tracer();
  std::vector<Value> sources = call.all("more");
  sources.insert(sources.begin(), call["first"]);
  const Shape plane = plane_shape(tracer, sources);
  Arrays arrays;
  for (const Value& source : sources) arrays.push_back(tracer.image(tracer.sized(source, plane)).array);
  const auto join = call.word("along") == "batch" ? batch_of : stacked;
  call.give("out", Image{join(call.context().backend(), arrays), std::ranges::all_of(sources, is_truth)});
}

void check_part(std::string_view what, Index last, Index count, const Shape& shape) {
  if (last < count) return;
  throw Error(fmt::format("there is no {} {} in {} of {}: they count from 0 to {}", what, last,
                          shape.filters > 0 ? "a batch" : "an image", to_string(shape), count - 1));
}

void take_channel(Call& call) {
  const Index first = call.whole("channel");
  const Index count = call.whole("count");
  if (call.word("along") == "channels") return call.give("out", channel_of(call.tracer(), call["in"], first, count));
  const auto [array, truth] = call.tracer().image(call["in"]);
  const Shape& shape = array->shape();
  check_part("image", first + count - 1, shape.images(), shape);
  const Shape part{shape.height, shape.width, count * shape.depth(), call.find("count") != nullptr ? count : 0};
  const Index start = first * shape.depth() * shape.plane_cells();
  const Rearrangement images{part, array->precision(), {runs_of(array, 1, part.cells(), start, 0, 0, 0)}};
  call.give("out", Image{call.context().backend().perform(images), truth});
}

void reduce_along(Call& call) {
  const Image image = call.tracer().image(call["in"]);
  const Shape& shape = image.array->shape();
  LineReduction reduction{shape, image.array->precision()};
  if (call.word("along") == "rows") {
    reduction.shape.width = 1;
    reduction.lines = {image.array, shape.channels * shape.height, shape.width, 1};
  } else if (call.word("along") == "cols") {
    reduction.shape.height = 1;
    reduction.lines = {image.array, shape.channels, shape.height, shape.width};
  } else if (call.word("along") == "batch") {
    reduction.shape = {shape.height, shape.width, shape.depth()};
    reduction.lines = {image.array, 1, shape.images(), reduction.shape.cells()};
  } else {
    reduction.shape = {shape.height, shape.width, shape.images(), shape.filters};
    reduction.lines = {image.array, shape.images(), shape.depth(), shape.plane_cells()};
  }
  const std::string_view op = call.word("op");
  reduction.reduction = op == "min" ? Reduction::min : op == "max" ? Reduction::max : Reduction::sum;
  if (op == "mean") reduction.divisor = static_cast<double>(reduction.lines.length);
  const Index terms = op == "sum" ? reduction.lines.length : 0;
  call.give("out", Image{perform_counting(call.tracer(), reduction, terms, {image.array}),
                         image.truth && reduction.reduction != Reduction::sum});
}

void select_tagged(Call& call) {
  Tracer& tracer = call.tracer();
  const Shape plane = plane_shape(tracer, {call["values"], call["tags"]});
  check_places(call.context().settings().precision, plane.height, "rows");
  check_places(call.context().settings().precision, plane.width, "columns");
  const auto operand = [&](std::string_view name) {
    const Value value = tracer.sized(call[name], plane);
    if (tracer.shape(value).channels != 1) {
      throw Error(
          fmt::format("{} is {}, but must have one channel; CHANNEL and REDUCE give one", name, describe(value)));
    }
    return tracer.image(value).array;
  };
  Selection selection{operand("values"), operand("tags")};
  if (call.find("top") != nullptr) selection.top = call.whole("top");
  const ArrayPtr table = call.context().backend().perform(selection);
  call.give("out", table ? Value(Image{table}) : std::make_shared<const Matrix>(Matrix{0, Selection::kColumns, {}}));
}

}  // namespace

Image channel_of(Tracer& tracer, const Value& image, Index channel, Index count) {
  const auto [array, truth] = tracer.image(image);
  const Shape& shape = array->shape();
  check_part("channel", channel + count - 1, shape.depth(), shape);
  const Index plane = shape.plane_cells();
  const Rearrangement part{
      {shape.height, shape.width, shape.images() * count, shape.filters},
      array->precision(),
      {runs_of(array, shape.images(), count * plane, channel * plane, shape.depth() * plane, 0, count * plane)}};
  return {tracer.backend().perform(part), truth};
}

ArrayPtr stacked(Backend& backend, const Arrays& arrays) {
  Shape shape = std::ranges::max(arrays, {}, [](const ArrayPtr& array) { return array->shape().filters; })->shape();
  const Index images = shape.images();
  Index depth = 0;
  for (const ArrayPtr& array : arrays) {
    if (array->shape().images() != images && array->shape().images() != 1)
      throw Error(fmt::format("the batches do not match: {} and {}", to_string(shape), to_string(array->shape())));
    check_limits({shape.height, shape.width, images * (depth += array->shape().depth())});
  }
  shape.channels = images * depth;
  Rearrangement joined{shape, arrays.front()->precision()};
  for (Index first = 0; const ArrayPtr& array : arrays) {
    const Index length = array->shape().depth() * shape.plane_cells();
    joined.pieces.push_back(runs_of(array, images, length, 0, array->shape().images() > 1 ? length : 0, first,
                                    depth * shape.plane_cells()));
    first += length;
  }
  return backend.perform(joined);
}

std::vector<Instruction> array_instructions() {
  const Parameter in{"in", Type::image, "An image."};
  const Parameter along{.name = "along",
                        .type = Type::word,
                        .help = "With batch, whole images in place of channels: the first of four axes.",
                        .words = {"channels", "batch"}};
  return {
      {.name = "STACK",
       .summary = "Puts the channels of images of one size together, in order.",
       .operands = {{"first", Type::image, "An image, or a number for a constant channel."},
                    {"more", Type::image, "Likewise.", Presence::repeated},
                    {"out", Type::destination, "A truth image if all of them are."}},
       .options = {along},
       .example = "STACK a b 0 colour",
       .run = stack_channels},
      {.name = "CHANNEL",
       .summary = "Takes one channel out of an image, or out of each in a batch.",
       .operands = {in,
                    {.name = "channel", .type = Type::whole, .help = "From 0.", .range = kCount},
                    {"out", Type::destination, "That channel."}},
       .options = {{.name = "count",
                    .type = Type::whole,
                    .help = "So many from that one on.",
                    .range = {1, kMaxSide},
                    .fallback = 1},
                   along},
       .example = "CHANNEL a 0 red",
       .run = take_channel},
      {.name = "REDUCE",
       .summary = "Gives one value for each row, each column, each pixel's channels, or each cell's copies in a batch.",
       .operands = {in, {"out", Type::destination, "A column, a row, one channel, or one image."}},
       .options =
           {{.name = "along",
             .type = Type::word,
             .help = "The lines that become one value each.",
             .words = {"rows", "cols", "channels", "batch"}},
            {.name = "op", .type = Type::word, .help = "What is taken.", .words = {"sum", "mean", "min", "max"}}},
       .example = "REDUCE a brightest along=channels op=max",
       .run = reduce_along},
      {.name = "SELECT",
       .summary = "Lists the true cells in reading order, as a table with a row (row, col, value) for each.",
       .operands = {{"values", Type::image, "What the third column holds; one channel."},
                    {"tags", Type::image, "True at the cells to list; one channel."},
                    {"out", Type::destination,
                     "The table. With no true cell it has no rows, and serves only height(), PRINT and OUTPUT."}},
       .options = {{.name = "top",
                    .type = Type::whole,
                    .help = "At most so many rows, the largest value first. Ties keep reading order, and NaN is last.",
                    .range = {1, kCount.most}}},
       .example = "SELECT a (a > 0.5) peaks top=10",
       .run = select_tagged},
  };
}

}  // namespace cnum
