#include "backends/cuda/cuda.h"

#include <utility>

#include "backends/cuda/bits/bit_run.h"
#include "backends/cuda/bounds.h"
#include "backends/cuda/convolution.h"
#include "backends/cuda/hopfield.h"
#include "backends/cuda/primitives.h"
#include "backends/cuda/selection.h"
#include "backends/cuda/step_run.h"
#include "backends/cuda/sweep.h"
#include "backends/cuda/tensors.h"
#include "backends/cuda/wide/wide_stencils.h"
#include "backends/ref/ref.h"

namespace cnum::cuda {
namespace {

// If it asks for an extreme of an array or of its size, and the launch that made the array has found those.
std::optional<double> known_extreme(const Map& cells, Reduction reduction) {
  if (reduction == Reduction::sum || cells.inputs.size() != 1) return std::nullopt;
  const auto& array = dynamic_cast<const DeviceArray&>(*cells.inputs.front());
  if (!array.extremes || array.precision() != cells.precision) return std::nullopt;
  const bool is_plain = cells.program == minivm::unary(minivm::Opcode::input);
  const bool is_size = reduction == Reduction::max && cells.program == minivm::unary(minivm::Opcode::abs);
  if (!is_plain && !is_size) return std::nullopt;
  const auto [least, most] = array.extremes();
  if (is_size) return std::max(std::abs(least), std::abs(most));
  return reduction == Reduction::min ? least : most;
}

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(std::shared_ptr<Device> device)
      : Backend(make_ref_backend()), context_(std::move(device), [this](std::string_view text) {
          if (on_warning) on_warning(text);
        }) {}
  ~CudaBackend() override { forget_plans(); }

  std::string_view name() const override { return context_.device().description().backend; }

  std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) override {
    std::shared_ptr<DeviceArray> array = context_.array(shape, precision);
    array->bound = 0;  // Each write raises it.
    return array;
  }

  ArrayPtr map(const Map& operation) override {
    if (const std::optional<Map> narrow = wide_.narrowed(operation)) return map(*narrow);
    const std::shared_ptr<DeviceArray> result = Sweep(context_, operation, Ending::store).map(operation.inputs).front();
    result->bound = bound_of(operation);
    return result;
  }

  double reduce(const Map& cells, Reduction reduction) override {
    if (const std::optional<double> known = known_extreme(cells, reduction)) return *known;
    if (const std::optional<Map> narrow = wide_.narrowed(cells)) return reduce(*narrow, reduction);
    return Sweep(context_, cells, Ending::fold).reduce(cells.inputs, reduction);
  }

  ArrayPtr noise(const Noise& operation) override {
    constexpr Index kEnoughBlocks = 4096;
    std::shared_ptr<DeviceArray> result = context_.array(operation.shape, operation.precision);
    const Index blocks = std::min(divide_up(operation.shape.cells(), Random::kThreads), kEnoughBlocks);
    context_.device().launch({blocks, Random::kThreads}, Random{{}, operation, result->cells()});
    result->bound = bound_of(operation);
    return result;
  }

  Plan plan(StepPtr step) override {
    return wide_.or_by_maps(step, bits::plan_with_bits(context_, step, plan_steps(*this, context_, wide_, step)));
  }

  double cells_lost_in_a_stop() const override { return 0x1p28; }  // A guess: some twenty copies, each with a wait.
  void synchronize() override { context_.device().synchronize(); }
  void await_compiler() override { context_.compilers().wait(); }
  bool joins_maps() const override { return true; }
  std::size_t memory_bytes() const override { return context_.device().description().memory_bytes; }

  ArrayPtr perform(const Operation& operation) override {
    return std::visit(
        [&](const auto& own) {
          if constexpr (requires { cuda::perform(context_, own); }) return cuda::perform(context_, own);
          return Backend::perform(operation);
        },
        operation);
  }

  std::unique_ptr<Layer> prepare(const Convolution& operation) override { return cuda::prepare(context_, operation); }
  Recollection recall(const HopfieldRecall& operation) override { return cuda::recall(*this, context_, operation); }

 private:
  Context context_;
  CudaWideStencils wide_{*this, context_};
};

}  // namespace
}  // namespace cnum::cuda

std::unique_ptr<cnum::Backend> cnum::make_cuda_backend(std::shared_ptr<cuda::Device> device) {
  return std::make_unique<cuda::CudaBackend>(std::move(device));
}
