// Resize and its forerunner Upsample, one axis after another.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backends/base/error.h"
#include "vm/onnx/operators/operators.h"

namespace cnum::onnx {
namespace {

struct Stretch {
  Index axis = 0;
  Index from = 1;     // The old side.
  double length = 1;  // The new one, before it is rounded.
  Index to = 1;       // And after.
  double start = 0;   // The region of interest, where 1 is the last cell.
  double end = 1;
};

// Before opset 11 the operator has no attributes for these.
bool is_early(const Invocation& call) { return call.opset < 11 || call.node.type == "Upsample"; }

std::string_view transformation(const Invocation& call) {
  return call.word("coordinate_transformation_mode", is_early(call) ? "asymmetric" : "half_pixel");
}

bool crops(const Invocation& call) { return transformation(call) == "tf_crop_and_resize"; }

// An empty one counts as absent.
const std::vector<double>* list_at(const Invocation& call, std::string_view name, std::size_t position, Index count) {
  const Tensor* list = call.setting(name, position);
  if (list == nullptr || list->known->empty()) return nullptr;
  if (std::ssize(*list->known) != count) {
    throw Error(fmt::format("{} has {} values, but an input of {} needs {}", name, list->known->size(),
                            to_text(call.input().dims), count));
  }
  return list->known.get();
}

// The one scale of all axes, where sizes are only a box to fit in or to cover.
std::optional<double> common_scale(const Invocation& call, const Dims& axes, const std::vector<double>* sizes) {
  const std::string_view policy = call.word("keep_aspect_ratio_policy", "stretch");
  if (sizes == nullptr || policy == "stretch") return std::nullopt;
  std::vector<double> scales;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    scales.push_back((*sizes)[i] / static_cast<double>(call.input().dims[axes[i]]));
  }
  return policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales);
}

std::vector<Stretch> stretches_of(const Invocation& call) {
  const Tensor& input = call.input();
  const Index rank = input.rank();
  if (cells_of(input.dims) == 0) throw Error("its input has no cells");
  if (is_early(call) && call.inputs.size() > 2) throw Error("before opset 11 it takes only two inputs");
  const Dims axes = checked_axes(call.optional_wholes("axes").value_or(first_axes(rank)), rank);
  const Index count = std::ssize(axes);
  const auto* scales = list_at(call, "scales", is_early(call) ? 1 : 2, count);
  const auto* sizes = list_at(call, "sizes", 3, count);
  if ((scales == nullptr) == (sizes == nullptr)) throw Error("it needs either scales or sizes");
  const auto* region = crops(call) ? list_at(call, "roi", 1, 2 * count) : nullptr;
  const std::optional<double> common = common_scale(call, axes, sizes);
  std::vector<Stretch> stretches;
  for (Index i = 0; i < count; ++i) {
    Stretch stretch{axes[i], input.dims[axes[i]]};
    if (region != nullptr) {
      stretch.start = (*region)[i];
      stretch.end = (*region)[count + i];
      if (!(std::abs(stretch.start) + std::abs(stretch.end) < kMaxSide)) throw Error("roi is NaN or huge");
    }
    const auto from = static_cast<double>(stretch.from);
    // In floats, as the scale is one: 10 * 0.7 must be 7.
    stretch.length = common             ? from * *common
                     : sizes != nullptr ? (*sizes)[i]
                                        : round_to(Precision::f32, from * (stretch.end - stretch.start) * (*scales)[i]);
    const double to = common ? std::round(stretch.length) : std::floor(stretch.length);
    if (!(to >= 1 && to <= kMaxSide)) {
      throw Error(
          fmt::format("it takes a side of {} to {}, which is not from 1 to 2^30", stretch.from, stretch.length));
    }
    stretch.to = static_cast<Index>(to);
    const bool stays = stretch.length == static_cast<double>(stretch.from) && stretch.start == 0 && stretch.end == 1;
    if (!stays || transformation(call) == "tf_half_pixel_for_nn") stretches.push_back(stretch);
  }
  // The columns cost most, as their cells are gathered one by one: they are done when there are fewest rows.
  std::ranges::sort(stretches, {}, [&](const Stretch& s) { return s.to < s.from ? s.axis : 2 * rank - s.axis; });
  return stretches;
}

double source_of(std::string_view rule, const Stretch& stretch, double at) {
  const auto from = static_cast<double>(stretch.from);
  const auto to = static_cast<double>(stretch.to);
  const double length = stretch.length;
  if (rule == "asymmetric") return at * from / length;
  if (rule == "tf_half_pixel_for_nn") return (at + 0.5) * from / length;
  if (rule == "align_corners") return to > 1 ? at * (from - 1) / (to - 1) : 0;
  if (rule == "half_pixel_symmetric") return from / 2 * (1 - to / length) + (at + 0.5) * from / length - 0.5;
  if (rule == "tf_crop_and_resize") {
    if (stretch.to == 1) return (stretch.start + stretch.end) * (from - 1) / 2;
    return stretch.start * (from - 1) + at * (stretch.end - stretch.start) * (from - 1) / (to - 1);
  }
  return rule == "pytorch_half_pixel" && stretch.to == 1 ? 0 : (at + 0.5) * from / length - 0.5;
}

double nearest(std::string_view rule, double at) {
  if (rule == "floor") return std::floor(at);
  if (rule == "ceil") return std::ceil(at);
  return rule == "round_prefer_ceil" ? std::floor(at + 0.5) : std::ceil(at - 0.5);
}

// Keys' kernel.
double cubic_weight(double distance, double a) {
  if (distance >= 2) return 0;
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return a * (((distance - 5) * distance + 8) * distance - 4);
}

// The new cells whose source lies in the input. Only a crop has others.
struct Inside {
  Index first = 0;
  Index count = 0;
};

Tensor stretched(const Invocation& call, const Tensor& input, const Stretch& stretch, Inside& inside) {
  const std::string_view mode = call.word("mode", "nearest");
  const std::string_view rule = transformation(call);
  const std::string_view early_rounding = stretch.to < stretch.from ? "ceil" : "floor";
  const std::string_view rounding = call.word("nearest_mode", is_early(call) ? early_rounding : "round_prefer_floor");
  const double cubic_a = call.real("cubic_coeff_a", -0.75);
  const bool excludes = call.whole("exclude_outside", 0) != 0;
  const auto last = static_cast<double>(stretch.from - 1);
  // Against aliasing, the kernel widens by as much as the side shrinks.
  const double width =
      call.whole("antialias", 0) != 0 ? std::max(static_cast<double>(stretch.from) / stretch.length, 1.0) : 1;
  const double reach = std::ceil(mode == "cubic" ? 2 * width : width);
  const Index taps = mode == "nearest" ? 1 : 2 * static_cast<Index>(reach);
  call.recipe.spend(stretch.to * taps);

  Dims places;
  std::vector<double> weights;
  for (Index cell = 0; cell < stretch.to; ++cell) {
    const double source = source_of(rule, stretch, static_cast<double>(cell));
    if (rule != "tf_crop_and_resize" || (source >= 0 && source <= last)) {
      if (inside.count++ == 0) inside.first = cell;
    }
    const double first = taps == 1 ? nearest(rounding, source) : std::floor(source) + 1 - reach;
    for (Index tap = 0; tap < taps; ++tap) {
      const double place = first + static_cast<double>(tap);
      const double distance = std::abs(place - source) / width;
      const double weight = taps == 1          ? 1
                            : mode == "linear" ? std::max(1 - distance, 0.0)
                                               : cubic_weight(distance, cubic_a);
      places.push_back(static_cast<Index>(std::clamp(place, 0.0, last)));
      weights.push_back(excludes && taps > 1 && (place < 0 || place > last) ? 0 : weight);
    }
    const double total = std::reduce(weights.end() - taps, weights.end());
    if ((!excludes && width == 1) || total == 0) continue;
    for (double& weight : std::span(weights).last(taps)) weight /= total;
  }
  return call.recipe.resample(input, stretch.axis, taps, std::move(places), std::move(weights));
}

Tensor resize(const Invocation& call) {
  Tensor result = call.input();
  Dims sides = result.dims;
  Dims corner(sides.size(), 0);
  for (const Stretch& stretch : stretches_of(call)) {
    Inside inside;
    result = stretched(call, result, stretch, inside);
    corner[stretch.axis] = inside.first;
    sides[stretch.axis] = inside.count;
  }
  Walk walk{0, strides_of(result.dims)};
  walk.offset = std::inner_product(corner.begin(), corner.end(), walk.strides.begin(), Index{0});
  return call.recipe.rearrange(result.dims, {{result, sides, walk, walk}}, call.real("extrapolation_value", 0));
}

}  // namespace

std::vector<Operator> resize_operators() {
  return {
      {"Resize", resize, 4,
       "antialias axes coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|"
       "asymmetric|tf_half_pixel_for_nn|tf_crop_and_resize cubic_coeff_a exclude_outside extrapolation_value "
       "keep_aspect_ratio_policy=stretch|not_larger|not_smaller mode=nearest|linear|cubic "
       "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil"},
      {"Upsample", resize, 2, "mode=nearest|linear scales"},
  };
}

}  // namespace cnum::onnx
