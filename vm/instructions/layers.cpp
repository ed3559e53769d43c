// The layers of convolutional networks.
#include "vm/gradients/layers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "backends/base/error.h"
#include "backends/interface/windows.h"
#include "vm/instructions/boundaries.h"
#include "vm/instructions/catalogue.h"

namespace cnum {
namespace {

constexpr Range kStride{1, kMaxSide};

void check_fit(const Window& rows, const Window& cols, const Shape& image) {
  if (rows.fits(image.height) && cols.fits(image.width)) return;
  throw Error(fmt::format("a window of {} x {} does not fit in an image of {}{}", rows.size, cols.size,
                          to_string(image), rows.before > 0 ? fmt::format(" with pad={}", rows.before) : ""));
}

std::vector<double> cells_in(const Value& value, Tracer& tracer) {
  if (!std::holds_alternative<Image>(value) && !std::holds_alternative<Pending>(value)) {
    return tracer.matrix(value).entries;
  }
  return read_cells(*tracer.image(value).array);
}

// With its shape, and no weights yet.
Convolution outline_of(const Call& call, const Shape& image) {
  const Value& weights = call["weights"];
  const Shape shape = is_image(weights) ? call.tracer().shape(weights) : Shape();
  const bool is_matrix = shape.filters == 0 && shape.channels == 1;
  const Index depth = image.depth();
  if (!is_matrix && shape.channels != shape.filters * depth) {
    throw Error(
        fmt::format("the weights are {}; for an image of {} they must be a matrix, or have the shape (out, {}, "
                    "height, width)",
                    to_string(shape), to_string(image), depth));
  }
  const auto window = [&](Index size) {
    return Window{size, call.whole("stride"), 1, call.whole("pad"), call.whole("pad")};
  };
  const std::vector<std::string_view>& names = find_instruction("CONV")->parameter("act").words;
  return {.precision = call.context().settings().precision,
          .rows = window(shape.height),
          .cols = window(shape.width),
          .inputs = is_matrix ? 1 : depth,
          .outputs = is_matrix ? 1 : shape.filters,
          .activation = static_cast<Activation>(std::ranges::find(names, call.word("act")) - names.begin())};
}

std::vector<double> bias_of(const Call& call, Index outputs) {
  const Value* given = call.find("bias");
  std::vector<double> bias = given != nullptr ? cells_in(*given, call.tracer()) : std::vector{0.0};
  if (bias.size() == 1) bias.resize(outputs, bias.front());
  if (std::ssize(bias) != outputs) {
    throw Error(fmt::format("bias is {}, but must be a number, or have {} values: one for each output",
                            describe(*given), outputs));
  }
  return bias;
}

void cut_connections(const Value& table, Tracer& tracer, Convolution& layer) {
  const Shape wanted{layer.outputs, layer.inputs};
  if (shape_of(table).value_or(Shape()) != wanted) {
    throw Error(fmt::format("connect is {}, but must be {}: a row for each output, and a column for each input",
                            describe(table), to_string(wanted)));
  }
  const Index taps = layer.rows.size * layer.cols.size;
  auto kernel = layer.weights.begin();
  for (const double link : cells_in(table, tracer)) {
    if (!(link > 0)) std::fill_n(kernel, taps, 0);
    kernel += taps;
  }
}

// The layers of a run whose weights are still in some register, so that a loop packs them once.
template <class Prepared>
class PreparedLayers {
 public:
  std::shared_ptr<Prepared> layer_for(const Call& call, Convolution layer,
                                      const std::function<std::shared_ptr<Prepared>(Convolution)>& prepare) {
    std::erase_if(entries_, [](const Entry& entry) {
      return std::ranges::any_of(entry.sources, &std::weak_ptr<const Array>::expired);
    });
    Entry entry{.key = {layer.rows, layer.cols, layer.activation}};
    bool lasts = true;
    for (const std::string_view name : {"weights", "bias", "connect"}) {
      const Value* value = call.find(name);
      const auto* image = std::get_if<Image>(value);
      lasts = lasts && (value == nullptr || image != nullptr);
      entry.key.arrays.push_back(image != nullptr ? image->array.get() : nullptr);
      if (image != nullptr) entry.sources.emplace_back(image->array);
    }
    const auto known = std::ranges::find(entries_, entry.key, &Entry::key);
    if (lasts && known != entries_.end()) return known->layer;

    layer.weights = cells_in(call["weights"], call.tracer());
    layer.bias = bias_of(call, layer.outputs);
    if (const Value* table = call.find("connect")) cut_connections(*table, call.tracer(), layer);
    entry.layer = prepare(std::move(layer));
    if (lasts && entries_.size() < kMostEntries) entries_.push_back(entry);
    return entry.layer;
  }

 private:
  static constexpr std::size_t kMostEntries = 256;

  struct Key {
    Window rows;
    Window cols;
    Activation activation;
    std::vector<const Array*> arrays;

    bool operator==(const Key&) const = default;
  };

  struct Entry {
    Key key;
    std::vector<std::weak_ptr<const Array>> sources;
    std::shared_ptr<Prepared> layer;
  };

  std::vector<Entry> entries_;
};

// Null if it does not vary. A number is one cell.
ArrayPtr varying_array(const Call& call, std::string_view name) {
  const Value* value = call.find(name);
  if (value == nullptr || !call.tracer().varies(*value)) return nullptr;
  return call.tracer().image(is_image(*value) ? *value : call.tracer().sized(*value, {})).array;
}

ArrayPtr convolve_on_tape(const Call& call, const Convolution& outline, const ArrayPtr& image) {
  using gradients::TrainedLayer;
  Tracer& tracer = call.tracer();
  const auto layer = call.context().kept<PreparedLayers<TrainedLayer>>().layer_for(
      call, outline,
      [&](Convolution full) { return std::make_shared<TrainedLayer>(tracer.tape()->backend(), std::move(full)); });
  ArrayPtr weights = varying_array(call, "weights");
  if (const Value* table = call.find("connect"); table != nullptr && weights) {
    Convolution links = outline;
    links.weights.assign(weights->shape().cells(), 1);
    cut_connections(*table, tracer, links);
    const Image is_linked{gradients::uploaded(tracer.backend(), weights->shape(), weights->precision(), links.weights)};
    weights = tracer.image(tracer.apply(minivm::Opcode::select, {is_linked, Image{weights}, Number{0}})).array;
  }
  return layer->run(*tracer.tape(), image, weights, varying_array(call, "bias"));
}

void convolve(Call& call) {
  ArrayPtr image = call.tracer().image(call["in"]).array;
  Convolution outline = outline_of(call, image->shape());
  check_fit(outline.rows, outline.cols, image->shape());
  check_limits(outline.result_shape(image->shape()));
  const auto pad = static_cast<int>(call.whole("pad"));
  for (const Parameter& option : boundary_options()) {
    if (pad == 0 && call.find(option.name) != nullptr)
      throw Error(fmt::format("{}= fills the padding, so it needs pad=", option.name));
  }
  if (const Sides sides = boundary_of(call).sides(); pad > 0 && sides != Sides()) {
    image = window_of(call.context().backend(), image, sides, Rect::of(image->shape()).grown({pad, pad, pad, pad}));
    outline.rows.before = outline.rows.after = outline.cols.before = outline.cols.after = 0;
  }
  if (call.tracer().tape() != nullptr) return call.give("out", Image{convolve_on_tape(call, outline, image)});
  const auto prepare = [&](const Convolution& full) { return call.context().backend().prepare(full); };
  call.give("out", Image{call.context().kept<PreparedLayers<Layer>>().layer_for(call, outline, prepare)->run(image)});
}

void pool(Call& call) {
  const Image image = call.tracer().image(call["in"]);
  const Index size = call.whole("size");
  const Window window{size, call.find("stride") != nullptr ? call.whole("stride") : size};
  Shape shape = image.array->shape();
  check_fit(window, window, shape);
  shape.height = window.positions(shape.height);
  shape.width = window.positions(shape.width);
  const bool takes_max = call.word("kind") == "max";
  const Pooling pooling{shape, image.array, window, window, takes_max ? Pooling::Kind::max : Pooling::Kind::mean};
  call.give("out", Image{call.context().backend().perform(pooling), image.truth && takes_max});
}

}  // namespace

std::vector<Instruction> layer_instructions() {
  const Parameter in{"in", Type::image, "An image, with a channel for each map."};
  return {
      {.name = "CONV",
       .summary = "A convolutional layer: correlates the maps with kernels, adds a bias and applies an activation.",
       .operands = {in,
                    {"weights", Type::image,
                     "Of the shape (out, in, height, width); or a matrix, which treats each channel alike."},
                    {"out", Type::destination, "A channel for each output, and a cell wherever the kernel fits."}},
       .options = with_boundary_options(
           {{"bias", Type::image, "A value for each output, or one for all."},
            {.name = "stride",
             .type = Type::whole,
             .help = "From one window to the next.",
             .range = kStride,
             .fallback = 1},
            {.name = "pad",
             .type = Type::whole,
             .help = "Cells added on each side.",
             .range = {0, kMaxSide},
             .fallback = 0},
            // In the order of Activation.
            {.name = "act",
             .type = Type::word,
             .help = "The activation.",
             .words = {"none", "sigmoid", "tanh", "relu"}},
            {"connect", Type::image,
             "Out x in, true where an output reads an input. The others, and kernels of zeros, cost nothing."},
            {.name = "map",
             .type = Type::word,
             .help = "How GLiTCH takes the image under -b sim.",
             .words = {"cheapest", "patch", "scanline"}},
            {.name = "patch",
             .type = Type::whole,
             .help = "The width of those patches; by default the cheapest.",
             .range = kStride}}),
       .example = "RANDOM w 3 3 filters=6\nCONV a w maps stride=2 act=sigmoid",
       .run = convolve},
      {.name = "POOL",
       .summary = "Takes the maximum or the mean of each window, channel by channel.",
       .operands = {in, {"out", Type::destination, "A cell for each window that fits whole."}},
       .options = {{.name = "size", .type = Type::whole, .help = "A window's side.", .range = kStride, .fallback = 2},
                   {.name = "stride",
                    .type = Type::whole,
                    .help = "From one window to the next; by default the size.",
                    .range = kStride},
                   {.name = "kind", .type = Type::word, .help = "What is taken.", .words = {"max", "mean"}}},
       .example = "POOL a half kind=mean",
       .run = pool},
  };
}

}  // namespace cnum
