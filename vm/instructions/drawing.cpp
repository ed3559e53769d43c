// Instructions that draw for people.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/colours.h"
#include "vm/instructions/files.h"
#include "vm/io/picture.h"

namespace cnum {
namespace {

using minivm::Opcode;

struct NamedColour {
  std::string_view name;
  std::array<double, 3> rgb;
};

constexpr std::array kNamedColours{
    NamedColour{"red", {255, 0, 0}},      NamedColour{"green", {0, 255, 0}},   NamedColour{"blue", {0, 0, 255}},
    NamedColour{"yellow", {255, 255, 0}}, NamedColour{"cyan", {0, 255, 255}},  NamedColour{"magenta", {255, 0, 255}},
    NamedColour{"orange", {255, 165, 0}}, NamedColour{"black", {0, 0, 0}},     NamedColour{"white", {255, 255, 255}},
    NamedColour{"gray", {128, 128, 128}}, NamedColour{"grey", {128, 128, 128}}};

// As cells: one value, or one for each of red, green and blue.
std::vector<double> colour_of(const Call& call) {
  const Value given = call.find("color") != nullptr ? call["color"] : Text{"red"};
  if (const std::optional<double> number = number_in(given)) return {*number};
  std::vector<double> colour;
  if (std::holds_alternative<Text>(given)) {
    const std::string_view name = call.find("color") != nullptr ? call.word("color") : "red";
    const std::array<double, 3>& rgb = std::ranges::find(kNamedColours, name, &NamedColour::name)->rgb;
    colour.assign(rgb.begin(), rgb.end());
  } else if (call.tracer().shape(given).cells() == 3) {
    colour = call.tracer().matrix(given).entries;
  } else {
    throw Error("color must be a name, a number or [RED GREEN BLUE], but is " + describe(given));
  }
  const auto [black, white] = levels_of(call);
  for (double& part : colour) part = black * (1 - part / 255) + white * (part / 255);
  if (colour[0] == colour[1] && colour[1] == colour[2]) colour.resize(1);
  return colour;
}

// Lays the colour on the canvas, as far as `ink` says: from 0 to 1.
void paint(Call& call, const Value& ink) {
  Tracer& tracer = call.tracer();
  Backend& backend = call.context().backend();
  const Image canvas = tracer.image(tracer.signed_truth(call["canvas"]));
  const Shape& shape = canvas.array->shape();
  const std::vector<double> colour = colour_of(call);
  Value paint = Number{colour[0]};
  if (colour.size() == 3) {
    if (shape.channels != 1 && shape.channels != 3) {
      throw Error(fmt::format("the canvas is {}, but a colour needs 1 or 3 channels", to_string(shape)));
    }
    const std::shared_ptr<Array> dot = backend.allocate({1, 1, 3}, canvas.array->precision());
    write_cells(*dot, colour);
    const Index cells = shape.plane_cells();
    paint = Image{backend.perform(Rearrangement{
        {shape.height, shape.width, 3}, dot->precision(), {{dot, {3, cells}, {0, {1, 0}}, {0, {cells, 1}}}}})};
  }
  const Value blend = tracer.apply(
      Opcode::add, {canvas, tracer.apply(Opcode::multiply, {ink, tracer.apply(Opcode::subtract, {paint, canvas})})});
  const Value full = tracer.apply(Opcode::greater_equal, {ink, Number{1}});
  call.give("canvas", tracer.image(tracer.apply(Opcode::select,
                                                {full, paint, tracer.apply(Opcode::select, {ink, blend, canvas})})));
}

Matrix boxes_of(const Call& call) {
  const Shape shape = call.tracer().shape(call["boxes"]);
  if (shape.height == 0) return {0, 4, {}};
  const bool has_size = call.find("size") != nullptr;
  if (shape.width < (has_size ? 2 : 4)) {
    throw Error(fmt::format(
        "the boxes are {}, but each row must be row, col, height, width; or row, col with size=[HEIGHT WIDTH]",
        to_string(shape)));
  }
  const Matrix table = call.tracer().matrix(call["boxes"]);
  const auto [height, width] = has_size ? call.pair("size", {1, kMaxSide}) : std::pair<Index, Index>();
  Matrix boxes{table.height, 4, {}};
  for (auto row = table.entries.begin(); row != table.entries.end(); row += table.width) {
    boxes.entries.insert(boxes.entries.end(), {row[0], row[1], has_size ? static_cast<double>(height) : row[2],
                                               has_size ? static_cast<double>(width) : row[3]});
  }
  const auto stray = std::ranges::find_if(boxes.entries, [](double entry) { return !(std::abs(entry) <= kMaxSide); });
  if (stray != boxes.entries.end())
    throw Error(fmt::format("row {} of the boxes holds {}", (stray - boxes.entries.begin()) / 4, *stray));
  return boxes;
}

void draw_boxes(Call& call) {
  const Shape shape = call.tracer().shape(call["canvas"]);
  const Matrix boxes = boxes_of(call);
  const Index line = call.whole("thickness");
  const auto ink =
      std::make_shared<Matrix>(Matrix{shape.height, shape.width, std::vector<double>(shape.plane_cells())});
  const auto fill = [&](Index top, Index bottom, Index left, Index right) {
    for (Index row = std::max<Index>(top, 0); row < std::min(bottom, shape.height); ++row) {
      for (Index col = std::max<Index>(left, 0); col < std::min(right, shape.width); ++col)
        ink->entries[row * shape.width + col] = 1;
    }
  };
  for (auto box = boxes.entries.begin(); box != boxes.entries.end(); box += 4) {
    check_interrupt();
    const Index top = std::llround(box[0]);
    const Index left = std::llround(box[1]);
    const Index bottom = top + std::llround(box[2]);
    const Index right = left + std::llround(box[3]);
    fill(top, std::min(top + line, bottom), left, right);
    fill(std::max(bottom - line, top), bottom, left, right);
    fill(top, bottom, left, std::min(left + line, right));
    fill(top, bottom, std::max(right - line, left), right);
  }
  paint(call, call.tracer().image(MatrixPtr(ink)));
}

std::string drawable(const Call& call, const std::string& text) {
  if (std::ranges::any_of(text, [](char letter) { return letter < ' ' || letter > '~'; })) {
    call.context().warn("the font has only ASCII, so other characters are drawn as ?");
  }
  return text;
}

void draw_text(Call& call) {
  Tracer& tracer = call.tracer();
  Backend& backend = call.context().backend();
  const Shape canvas = tracer.shape(call["canvas"]);
  const Shape plane{canvas.height, canvas.width};
  const auto [top, left] =
      call.find("at") != nullptr ? call.pair("at", {-kMaxSide, kMaxSide}) : std::pair<Index, Index>();
  const Shape room{std::max<Index>(1, plane.height - top),
                   std::clamp<Index>(plane.width - left, 1, io::kMaxPictureSide)};
  const io::Picture letters =
      drawing().lettering(drawable(call, call.text("text")), static_cast<int>(call.whole("size")), room);
  const ArrayPtr patch = io::array_from_picture(letters, {call.context().settings().precision, {0, 1}}, backend);
  paint(call,
        Image{backend.perform(Overlay{plane, patch, tracer.image(tracer.sized(Number{0}, plane)).array, top, left})});
}

void show(Call& call) {
  call.tracer().shape(call["image"]);
  const bool has_colours = asks_for_colours(call);
  Observer* observer = call.context().observer();
  if (observer == nullptr) return;
  Tracer& tracer = call.tracer();
  // To the run's own levels.
  const auto [black, white] = levels_of(call);
  const io::Levels usual = call.context().settings().levels;
  const double scale = (usual.white - usual.black) / (white - black);
  const Value scaled = tracer.apply(Opcode::multiply, {tracer.signed_truth(call["image"]), Number{scale}});
  const Value cells = tracer.apply(Opcode::add, {scaled, Number{usual.black - black * scale}});
  observer->on_show(call.find("title") != nullptr ? call.text("title") : "", [&] {
    return has_colours ? coloured(call, tracer.image(call["image"]).array) : tracer.image(cells).array;
  });
}

}  // namespace

std::vector<Instruction> drawing_instructions() {
  const Parameter canvas{"canvas", Type::changed, "An image. A grey one gets three channels if the colour needs them."};
  Parameter colour{"color", Type::image,
                   "red (the default), green, blue, yellow, cyan, magenta, orange, black, white, gray; [RED GREEN "
                   "BLUE] up to 255; or a cell's value."};
  for (const NamedColour& each : kNamedColours) colour.words.push_back(each.name);
  return {
      {.name = "DRAW",
       .summary = "Draws the outlines of boxes.",
       .operands = {{"boxes", Type::image, "A row (row, col, height, width) for each; further columns are ignored."},
                    canvas},
       .options = with_level_options(
           {colour,
            {"size", Type::image, "[HEIGHT WIDTH] of every box; the table then needs only its first two columns."},
            {.name = "thickness",
             .type = Type::whole,
             .help = "Of the lines, inward.",
             .range = {1, kMaxSide},
             .fallback = 1}}),
       .example = "DRAW [1 1 3 4] a color=yellow",
       .run = draw_boxes},
      {.name = "TEXT",
       .summary = "Writes a line of ASCII text into an image.",
       .operands = {{"text", Type::text, "A string."}, canvas},
       .options = with_level_options({colour,
                                      {"at", Type::image, "The text's top left corner, [ROW COL]; by default [0 0]."},
                                      {.name = "size",
                                       .type = Type::whole,
                                       .help = "The line's height in cells.",
                                       .range = {6, 1000},
                                       .fallback = 16}}),
       .example = "TEXT \"mean {mean(a):.2}\" a at=[10 20] color=white",
       .run = draw_text},
      colour_instruction(),
      plot_instruction(),
      {.name = "SHOW",
       .summary =
           "Shows an image in a window, in a notebook, or at the prompt in the terminal; elsewhere it does nothing.",
       .operands = {{"image", Type::image, "Grey or colour; of other channels, the first."}},
       .options =
           with_overlay_options(with_level_options({{"title", Type::text, "Each title has a window of its own."}})),
       .example = "SHOW a title=\"noise\"",
       .run = show},
  };
}

}  // namespace cnum
