#include "backends/cuda/cuda.h"

#include <utility>

#include "backends/cuda/convolution.h"
#include "backends/cuda/dynamics.h"
#include "backends/cuda/gene.h"
#include "backends/cuda/hopfield.h"
#include "backends/cuda/primitives.h"
#include "backends/cuda/selection.h"
#include "backends/cuda/sweep.h"
#include "backends/cuda/tensors.h"
#include "backends/cuda/tiling.h"
#include "backends/interface/gene_lowering.h"
#include "backends/interface/hopfield_lowering.h"

namespace cnum::cuda {
namespace {

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(std::shared_ptr<Device> device) : context_(std::move(device)) {}

  std::string_view name() const override { return context_.device().description().backend; }

  std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) override {
    return context_.array(shape, precision);
  }

  ArrayPtr map(const Map& operation) override { return sweep(operation, Ending::store).map(operation.inputs).front(); }

  double reduce(const Map& cells, Reduction reduction) override {
    return sweep(cells, Ending::fold).reduce(cells.inputs, reduction);
  }

  ArrayPtr noise(const Noise& operation) override {
    constexpr Index kEnoughBlocks = 4096;
    std::shared_ptr<DeviceArray> result = context_.array(operation.shape, operation.precision);
    const Index blocks = std::min(divide_up(operation.shape.cells(), Random::kThreads), kEnoughBlocks);
    context_.device().launch({blocks, Random::kThreads}, Random{{}, operation, result->cells()});
    return result;
  }

  std::unique_ptr<Run> start(const Gene& operation) override {
    return has_gene_kernel(operation) ? start_gene(context_, operation) : start_as_dynamics(*this, operation);
  }

  std::unique_ptr<Run> start(const Dynamics& operation) override { return start_dynamics(context_, operation); }

  void synchronize() override { context_.device().synchronize(); }

  ArrayPtr rearrange(const Rearrangement& operation) override { return cuda::rearrange(context_, operation); }
  ArrayPtr reduce(const LineReduction& operation) override { return cuda::reduce(context_, operation); }
  ArrayPtr resample(const Resampling& operation) override { return cuda::resample(context_, operation); }
  ArrayPtr multiply(const Product& operation) override { return cuda::multiply(context_, operation); }
  ArrayPtr pool(const Pooling& operation) override { return cuda::pool(context_, operation); }

  std::unique_ptr<Layer> prepare(const Convolution& operation) override { return cuda::prepare(context_, operation); }

  ArrayPtr label(const Labelling& operation) override { return cuda::label(context_, operation); }
  ArrayPtr vote(const Voting& operation) override { return cuda::vote(context_, operation); }
  ArrayPtr scatter(const Scattering& operation) override { return cuda::scatter(context_, operation); }
  ArrayPtr select(const Selection& operation) override { return cuda::select(context_, operation); }
  ArrayPtr train(const HopfieldTraining& operation) override {
    return train_by_products(*this, operation, context_.device().description().memory_bytes);
  }
  Recollection recall(const HopfieldRecall& operation) override { return cuda::recall(*this, context_, operation); }

 private:
  Sweep sweep(const Map& map, Ending ending) {
    return {context_, {map.shape, map.precision, map.boundary}, map.program, ending};
  }

  Context context_;
};

}  // namespace
}  // namespace cnum::cuda

std::unique_ptr<cnum::Backend> cnum::make_cuda_backend(std::shared_ptr<cuda::Device> device) {
  return std::make_unique<cuda::CudaBackend>(std::move(device));
}
