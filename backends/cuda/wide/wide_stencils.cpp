#include "backends/cuda/wide/wide_stencils.h"

#include "backends/base/error.h"
#include "backends/cuda/tensors.h"
#include "backends/cuda/wide/fourier_sum.h"

namespace cnum::cuda {
namespace {

// A sum needs about four spectra's worth of memory, and most is to be left to the script.
std::size_t most_spectrum_bytes(const Context& context) { return context.device().description().memory_bytes / 16; }

}  // namespace

CudaWideStencils::CudaWideStencils(Backend& backend, Context& context)
    : WideStencils(backend, static_cast<Index>(2 * most_spectrum_bytes(context) / sizeof(double))), context_(context) {}

std::unique_ptr<FourierSum> CudaWideStencils::fourier_sum(const Taps& taps, const Shape& plane, Precision precision,
                                                          bool is_periodic, double limit) {
  Device& device = context_.device();
  const TransformSize size = PaddedSum::size_for(taps, plane, precision, is_periodic);
  const bool fits = size.cells() <= TransformSize::kMostCells && size.spectrum_bytes() <= most_spectrum_bytes(context_);
  if (!fits || PaddedSum::cost_of(size, device.description()) >= limit) return nullptr;
  try {
    const auto& transforms = transforms_.find(size, true, [&] { return device.plan_transforms(size); });
    return std::make_unique<PaddedSum>(context_, transforms, taps, precision);
  } catch (const Error& error) {
    context_.say_once(std::string("wide stencils run slowly without cuFFT: ") + error.what());
    return nullptr;
  }
}

ArrayPtr CudaWideStencils::padded(const ArrayPtr& array, const Boundary& boundary, const Margin& margin,
                                  Precision precision) {
  const Shape& shape = array->shape();
  const Rect area = Rect::of(shape).grown(margin);
  ArrayPtr result = context_.array({area.height(), area.width(), shape.channels}, precision);
  for (Index channel = 0; channel < shape.channels; ++channel) {
    fill_plane(context_,
               {tensor_of(*array, channel * shape.plane_cells()), image_of(shape, boundary), margin, area.height(),
                area.width(), tensor_of(*result, channel * result->shape().plane_cells()).cells},
               precision);
  }
  return result;
}

}  // namespace cnum::cuda
