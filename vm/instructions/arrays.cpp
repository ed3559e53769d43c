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

void stack_channels(Call& call) {
  Tracer& tracer = call.tracer();
  std::vector<Value> sources = call.all("more");
  sources.insert(sources.begin(), call["first"]);
  const Shape plane = plane_shape(tracer, sources);
  Arrays arrays;
  for (const Value& source : sources) arrays.push_back(tracer.image(tracer.sized(source, plane)).array);
  call.give("out", Image{stacked(call.context().backend(), arrays), std::ranges::all_of(sources, is_truth)});
}

void take_channel(Call& call) { call.give("out", channel_of(call.tracer(), call["in"], call.whole("channel"))); }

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
  } else {
    reduction.shape = {shape.height, shape.width};
    reduction.lines = {image.array, 1, shape.channels, shape.plane_cells()};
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

Image channel_of(Tracer& tracer, const Value& image, Index channel) {
  const auto [array, truth] = tracer.image(image);
  const Shape& shape = array->shape();
  if (channel >= shape.channels) {
    throw Error(fmt::format("there is no channel {} in an image of {}: they count from 0 to {}", channel,
                            to_string(shape), shape.channels - 1));
  }
  const Index cells = shape.plane_cells();
  const Rearrangement part{
      {shape.height, shape.width}, array->precision(), {{array, {cells}, {channel * cells, {1}}, {0, {1}}}}};
  return {tracer.backend().perform(part), truth};
}

ArrayPtr stacked(Backend& backend, const Arrays& arrays) {
  Rearrangement joined{{arrays.front()->shape().height, arrays.front()->shape().width, 0}, arrays.front()->precision()};
  for (const ArrayPtr& array : arrays) {
    joined.pieces.push_back({array, {array->shape().cells()}, {0, {1}}, {joined.shape.cells(), {1}}});
    joined.shape.channels += array->shape().channels;
    check_limits(joined.shape);
  }
  return backend.perform(joined);
}

std::vector<Instruction> array_instructions() {
  const Parameter in{"in", Type::image, "An image."};
  return {
      {.name = "STACK",
       .summary = "Puts the channels of images of one size together, in order.",
       .operands = {{"first", Type::image, "An image, or a number for a constant channel."},
                    {"more", Type::image, "Likewise.", Presence::repeated},
                    {"out", Type::destination, "A truth image if all of them are."}},
       .example = "STACK a b 0 colour",
       .run = stack_channels},
      {.name = "CHANNEL",
       .summary = "Takes one channel out of an image.",
       .operands = {in,
                    {.name = "channel", .type = Type::whole, .help = "From 0.", .range = kCount},
                    {"out", Type::destination, "That channel."}},
       .example = "CHANNEL a 0 red",
       .run = take_channel},
      {.name = "REDUCE",
       .summary = "Gives one value for each row, each column, or each pixel's channels.",
       .operands = {in, {"out", Type::destination, "A column, a row, or one channel."}},
       .options =
           {{.name = "along",
             .type = Type::word,
             .help = "The lines that become one value each.",
             .words = {"rows", "cols", "channels"}},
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
