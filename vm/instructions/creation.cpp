// Images from nothing.
#include "vm/instructions/call.h"
#include "vm/instructions/catalogue.h"

namespace cnum {
namespace {

constexpr Range kSide{1, kMaxSide};

Shape requested_shape(const Call& call) {
  const Shape shape{call.whole("height"), call.whole("width"), call.whole("channels")};
  if (call.find("filters") != nullptr)
    return four_axes(call.whole("filters"), shape.channels, shape.height, shape.width);
  check_limits(shape);
  return shape;
}

void make_constant(Call& call) {
  call.give("out", call.tracer().sized(Number{.value = call.number("fill"), .variable = call.variable("fill")},
                                       requested_shape(call)));
}

void make_random(Call& call) {
  Context& context = call.context();
  const std::uint64_t key =
      call.find("seed") != nullptr ? Seeds::key_of(call.whole("seed")) : context.seeds().next_key();
  const Noise noise{.shape = requested_shape(call),
                    .precision = context.settings().precision,
                    .key = key,
                    .offset = call.number("low"),
                    .scale = call.number("high") - call.number("low")};
  call.give("out", Image{context.backend().noise(noise)});
}

}  // namespace

std::vector<Instruction> creation_instructions() {
  const std::vector<Parameter> operands{
      {"out", Type::destination, "The new image."},
      {.name = "height", .type = Type::whole, .help = "Rows.", .range = kSide},
      {.name = "width", .type = Type::whole, .help = "Columns.", .range = kSide},
  };
  const Parameter channels{
      .name = "channels", .type = Type::whole, .help = "3 for colour.", .range = {1, 65536}, .fallback = 1};
  const Parameter filters{
      .name = "filters",
      .type = Type::whole,
      .help = "Makes weights for CONV, or a batch of images, of the shape (filters, channels, height, width).",
      .range = {1, 65536}};
  return {
      {.name = "NEW",
       .summary = "Makes a constant image.",
       .operands = operands,
       .options =
           {{.name = "fill", .type = Type::number, .help = "Every cell's value.", .fallback = 0, .has_slope = true},
            channels,
            filters},
       .example = "NEW canvas 480 640 fill=-1",
       .run = make_constant,
       .has_gradient = true},
      {.name = "RANDOM",
       .summary = "Makes an image of uniform noise, the same on every back end.",
       .operands = operands,
       .options = {{.name = "seed",
                    .type = Type::whole,
                    .help = "Picks the numbers. A call that gives none repeats no other, and follows --seed.",
                    .range = kCount},
                   {.name = "low", .type = Type::number, .help = "One end of the range.", .fallback = -1},
                   {.name = "high", .type = Type::number, .help = "The other end.", .fallback = 1},
                   channels,
                   filters},
       .example = "RANDOM noise 480 640 seed=7 low=0 high=0.1",
       .run = make_random},
  };
}

}  // namespace cnum
