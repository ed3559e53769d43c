#include "vm/instructions/colours.h"

#include <fmt/format.h>

#include <cmath>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"
#include "backends/base/module.h"
#include "vm/io/bands.h"

namespace cnum {
namespace {

// Of its finite cells. A diverging map has 0 in its middle.
std::array<double, 2> range_of(Backend& backend, const ArrayPtr& image, bool is_diverging) {
  const auto extreme = [&](Reduction reduction) {
    return backend.reduce(
        gradients::cellwise({image}, [&](auto of) { return choose(of[0] * 0 == 0, of[0], neutral_of(reduction)); }),
        reduction);
  };
  const double least = extreme(Reduction::min);
  const double most = extreme(Reduction::max);
  const double size = least <= most ? std::max(-least, most) : 0;
  if (size == 0) return {is_diverging ? -1.0 : 0.0, 1};
  if (is_diverging) return {-size, size};
  return least < most ? std::array{least, most} : std::array{std::min(least, 0.0), std::max(most, 0.0)};
}

// Null if there is none.
ArrayPtr photo_under(const Call& call, const Shape& shape) {
  if (call.find("over") == nullptr) return nullptr;
  Tracer& tracer = call.tracer();
  ArrayPtr photo = tracer.image(tracer.sized(tracer.signed_truth(call["over"]), {shape.height, shape.width})).array;
  if (photo->shape().channels == 1 || photo->shape().channels == 3) return photo;
  throw Error("over must have 1 or 3 channels, but is " + describe(call["over"]));
}

}  // namespace

const io::Drawing& drawing() {
  return *static_cast<const io::Drawing*>(symbol_in_module("cnum_drawing", "cnum_drawing"));
}

std::vector<Parameter> with_colour_options(std::vector<Parameter> own) {
  own.push_back(
      {.name = "colors",
       .type = Type::word,
       .help = "A colour map. coolwarm diverges from 0, twilight is for angles, and labels for whole numbers.",
       .words = {"auto"}});
  own.back().words.insert(own.back().words.end(), io::kColourMaps.begin(), io::kColourMaps.end());
  own.push_back(
      {.name = "range",
       .type = Type::image,
       .help = "[LOW HIGH]: the values of the map's first colour and its last. By default auto, the image's own.",
       .words = {"auto"}});
  return own;
}

std::vector<Parameter> with_overlay_options(std::vector<Parameter> own) {
  own = with_colour_options(std::move(own));
  own.push_back({"over", Type::image, "A photo to lay the colours on. It alone shows at NaN, and at the label 0."});
  own.push_back(
      {.name = "opacity", .type = Type::number, .help = "Of the colours on it.", .range = {0, 1}, .fallback = 0.5});
  return own;
}

bool asks_for_colours(const Call& call) {
  const auto has = [&](std::string_view name) { return call.find(name) != nullptr; };
  const bool asks = has("colors") || has("range") || has("over") || has("opacity");
  if (asks && (has("black") || has("white"))) throw Error("black= and white= do not go with colors=, range= or over=");
  return asks;
}

std::array<double, 2> ends_of(const Call& call, std::string_view name) {
  if (shape_of(call[name]).value_or(Shape()).cells() != 2)
    throw Error(fmt::format("{} must be [LOW HIGH], but is {}", name, describe(call[name])));
  const std::vector<double> ends = call.tracer().matrix(call[name]).entries;
  if (!std::isfinite(ends[1] - ends[0]) || ends[0] == ends[1])
    throw Error(fmt::format("{} needs two different, finite ends", name));
  return {ends[0], ends[1]};
}

std::optional<io::Rgb> ColourScale::colour_of(double value) const {
  if (std::isnan(value)) return std::nullopt;
  const auto last = static_cast<double>(colours.size() - 1);
  if (is_of_labels)
    return colours[value < 0.5 || std::isinf(value) ? 0 : 1 + std::lround(std::fmod(std::round(value) - 1, last))];
  const double share = (value / 2 - range[0] / 2) / (range[1] / 2 - range[0] / 2);
  return colours[std::lround(last * std::clamp(share, 0.0, 1.0))];
}

ColourScale colour_scale(const Call& call, const ArrayPtr& image, std::string_view usual_map) {
  if (call.find("opacity") != nullptr && call.find("over") == nullptr) throw Error("opacity= goes with over=");
  const std::string_view name = call.word("colors") == "auto" ? usual_map : call.word("colors");
  if (image->shape().channels != 1 && (name != "gray" || image->shape().channels != 3))
    throw Error(fmt::format("a colour map is for one channel, but the image is {}; CHANNEL gives one",
                            to_string(image->shape())));
  ColourScale scale{.colours = drawing().colour_map(name), .is_of_labels = name == "labels"};
  const bool has_range = call.find("range") != nullptr && !std::holds_alternative<Text>(call["range"]);
  if (has_range && scale.is_of_labels) throw Error("colors=labels takes no range=");
  scale.range = has_range ? ends_of(call, "range") : range_of(call.context().backend(), image, name == "coolwarm");
  return scale;
}

ArrayPtr coloured(const Call& call, const ArrayPtr& image, std::string_view usual_map) {
  Backend& backend = call.context().backend();
  const Unaccounted free(backend.accountant());
  const Shape shape{image->shape().height, image->shape().width, 3};
  const ArrayPtr photo = photo_under(call, shape);
  const double opacity = photo ? call.number("opacity") : 1;
  const ColourScale scale = colour_scale(call, image, photo ? "viridis" : usual_map);
  const io::Levels levels = call.context().settings().levels;
  const std::shared_ptr<Array> picture = backend.allocate(shape, call.context().settings().precision);
  io::for_each_band(shape, [&](const Region& band) {
    check_interrupt();
    for (Index channel = 0; channel < 3; ++channel) {
      const auto cells_of = [&](const Array& array) {
        return read_cells(array, io::in_channel(band, array.shape().channels == 3 ? channel : 0));
      };
      std::vector<double> cells = cells_of(*image);
      const std::vector<double> under = photo ? cells_of(*photo) : std::vector<double>();
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const std::optional<io::Rgb> colour = scale.colour_of(cells[i]);
        const bool is_clear = !colour || (scale.is_of_labels && cells[i] < 0.5);
        if (colour) cells[i] = std::lerp(levels.black, levels.white, (*colour)[channel] / 255.0);
        if (photo) cells[i] = is_clear ? under[i] : std::lerp(under[i], cells[i], opacity);
      }
      write_cells(*picture, io::in_channel(band, channel), cells);
    }
  });
  return picture;
}

Instruction colour_instruction() {
  return {.name = "COLOR",
          .summary = "Turns an image into a picture in colour, by default in viridis, to draw on or to paste.",
          .operands = {{"in", Type::image, "One channel."}, {"out", Type::destination, "Red, green and blue."}},
          .options = with_overlay_options({}),
          .example = "LABEL (a > 0) regions\nCOLOR regions out colors=labels over=a",
          .run = [](Call& call) {
            call.give("out", Image{coloured(call, call.tracer().image(call["in"]).array, "viridis")});
          }};
}

}  // namespace cnum
