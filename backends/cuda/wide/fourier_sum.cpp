#include "backends/cuda/wide/fourier_sum.h"

#include "backends/cuda/tensors.h"

namespace cnum::cuda {
namespace {

// Even and smooth. A periodic side of such a length needs no margin, if the stencil does not meet itself.
Index transform_length(Index side, Index margin, bool is_periodic) {
  const auto suits = [](Index length) { return length % 2 == 0 && is_smooth(length); };
  if (is_periodic && margin < side && suits(side)) return side;
  Index length = side + margin;
  while (!suits(length)) ++length;
  return length;
}

}  // namespace

TransformSize PaddedSum::size_for(const Taps& taps, const Shape& plane, Precision precision, bool is_periodic) {
  const Margin reach = reach_of(taps);
  // Sums that can be exact need the digits of f64.
  return {transform_length(plane.height, reach.up + reach.down, is_periodic),
          transform_length(plane.width, reach.left + reach.right, is_periodic),
          unit_of(taps, precision) != 0 ? Precision::f64 : precision};
}

// Estimates, from the bytes that are moved and from the taps that a processor could sum during the launches.
double PaddedSum::cost_of(const TransformSize& size, const Device::Description& device) {
  constexpr double kTapsPerByte = 25;
  constexpr double kTapsPerProcessor = 3e5;
  return kTapsPerByte * static_cast<double>(size.plane_bytes()) + kTapsPerProcessor * device.processors;
}

PaddedSum::PaddedSum(const Context& context, std::shared_ptr<Transforms> transforms, Taps taps, Precision precision)
    : context_(context),
      transforms_(std::move(transforms)),
      size_(transforms_->size),
      taps_(std::move(taps)),
      reach_(reach_of(taps_)),
      unit_(unit_of(taps_, precision)) {
  std::ranges::stable_sort(taps_, std::greater(), [](const Tap& tap) { return std::abs(tap.weight); });
  for (const Tap& tap : taps_) total_weight_ += std::abs(tap.weight);
}

ArrayPtr PaddedSum::of(const ArrayPtr& operand, const Boundary& boundary) {
  Memory& memory = context_.memory();
  Device& device = context_.device();
  const Buffer work = transforms_->work_bytes() > 0 ? memory.allocate(transforms_->work_bytes()) : Buffer();
  const Buffer plane = memory.allocate(size_.plane_bytes());
  if (!weights_spectrum_) upload_weights(plane.get(), work.get());
  const Buffer spectrum = memory.allocate(size_.spectrum_bytes());
  const std::size_t survey_bytes = Survey::count_for(size_.height, size_.width) * sizeof(std::int64_t);
  const Buffer survey = memory.allocate(survey_bytes);
  const Shape& shape = operand->shape();
  ArrayPtr result = context_.array(shape, operand->precision());

  const Correlate product{
      {}, spectrum.get(), weights_spectrum_.get(), size_.frequencies(), 1 / static_cast<double>(size_.cells())};
  Review review{{.image = image_of(shape, boundary),
                 .margin = reach_,
                 .height = size_.height,
                 .width = size_.width,
                 .plane = plane.get(),
                 .survey = {static_cast<std::int64_t*>(survey.get()), Survey::patches_along(size_.width)}}};
  review.weights = static_cast<const Weight*>(weights_.get());
  review.taps = static_cast<int>(taps_.size());
  review.total_weight = total_weight_;
  review.step = unit_ / Survey::kGrains;
  for (Index first = 0; first < shape.cells(); first += shape.plane_cells()) {
    review.source = tensor_of(*operand, first);
    review.result = tensor_of(*result, first);
    device.clear(survey.get(), survey_bytes);
    fill_plane(context_, review, size_.precision);
    transforms_->forward(plane.get(), spectrum.get(), work.get());
    device.launch(launch_over<Correlate>(size_.frequencies()), typed(size_.precision, product));
    transforms_->inverse(spectrum.get(), plane.get(), work.get());
    device.launch(launch_over<Review>(shape.plane_cells()), typed(size_.precision, review));
  }
  return result;
}

// Their spectrum is that of their box in the plane's top left corner.
void PaddedSum::upload_weights(void* plane, void* work) {
  Memory& memory = context_.memory();
  const Shape shape{reach_.up + 1 + reach_.down, reach_.left + 1 + reach_.right};
  std::vector<double> box(shape.cells());
  std::vector<Weight> weights;
  for (const Tap& tap : taps_) {
    box[(tap.down + reach_.up) * shape.width + tap.right + reach_.left] = tap.weight;
    weights.push_back({tap.down, tap.right, tap.weight});
  }
  weights_ = memory.upload(weights.data(), weights.size() * sizeof(Weight));
  const Buffer cells = memory.upload(box.data(), box.size() * sizeof(double));
  fill_plane(context_, {{cells.get(), Precision::f64}, image_of(shape, {}), {}, size_.height, size_.width, plane},
             size_.precision);
  Buffer spectrum = memory.allocate(size_.spectrum_bytes());
  transforms_->forward(plane, spectrum.get(), work);
  weights_spectrum_ = std::move(spectrum);
}

void fill_plane(const Context& context, const Padding& padding, Precision precision) {
  context.device().launch(launch_over<Pad>(Survey::patches_along(padding.height) * padding.width),
                          typed(precision, Pad{padding}));
}

}  // namespace cnum::cuda
