#include "backends/cuda/cuda.h"

#include <utility>

#include "backends/cuda/convolution.h"
#include "backends/cuda/gene.h"
#include "backends/cuda/hopfield.h"
#include "backends/cuda/primitives.h"
#include "backends/cuda/selection.h"
#include "backends/cuda/sweep.h"
#include "backends/cuda/sweep_run.h"
#include "backends/cuda/tensors.h"
#include "backends/ir/passes/euler_cnn.h"
#include "backends/ref/ref.h"

namespace cnum::cuda {
namespace {

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(std::shared_ptr<Device> device) : Backend(make_ref_backend()), context_(std::move(device)) {}

  std::string_view name() const override { return context_.device().description().backend; }

  std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) override {
    return context_.array(shape, precision);
  }

  ArrayPtr map(const Map& operation) override {
    return Sweep(context_, operation, Ending::store).map(operation.inputs).front();
  }

  double reduce(const Map& cells, Reduction reduction) override {
    return Sweep(context_, cells, Ending::fold).reduce(cells.inputs, reduction);
  }

  ArrayPtr noise(const Noise& operation) override {
    constexpr Index kEnoughBlocks = 4096;
    std::shared_ptr<DeviceArray> result = context_.array(operation.shape, operation.precision);
    const Index blocks = std::min(divide_up(operation.shape.cells(), Random::kThreads), kEnoughBlocks);
    context_.device().launch({blocks, Random::kThreads}, Random{{}, operation, result->cells()});
    return result;
  }

  Plan plan(StepPtr step) override {
    return [this, step, cnn = ir::EulerCnn::of(*step), sweeps = plan_sweeps(*this, context_, step)](
               Arrays fields, ir::Parameters parameters) {
      if (cnn && cnn->is_standard(*step, parameters)) {
        Gene gene = cnn->gene(*step, fields, parameters);
        if (has_gene_kernel(gene)) return start_gene(context_, std::move(gene));
      }
      return sweeps(std::move(fields), std::move(parameters));
    };
  }

  void synchronize() override { context_.device().synchronize(); }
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
};

}  // namespace
}  // namespace cnum::cuda

std::unique_ptr<cnum::Backend> cnum::make_cuda_backend(std::shared_ptr<cuda::Device> device) {
  return std::make_unique<cuda::CudaBackend>(std::move(device));
}
