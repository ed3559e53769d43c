#include "backends/cuda/primitives.h"

#include "backends/cuda/selection.h"
#include "backends/cuda/tensors.h"

namespace cnum::cuda {
namespace {

ArrayPtr filled_bins(Context& context, Bins call, const Shape& shape, Precision precision) {
  const Bins::Phase filling = call.phase;
  std::shared_ptr<DeviceArray> result = context.array(shape, precision);
  call.bins = shape.cells();
  call.result = tensor_of(*result);
  const Buffer numbers = context.memory().allocate(2 * call.bins * sizeof(double));
  call.totals = static_cast<double*>(numbers.get());
  call.counts = call.totals + call.bins;
  for (const Bins::Phase phase : {Bins::Phase::clear, filling, Bins::Phase::finish}) {
    call.phase = phase;
    const Index runs = phase == Bins::Phase::scatter ? divide_up(call.cells, Bins::kRun) : call.cells;
    context.device().launch(launch_over<Bins>(phase == filling ? runs : call.bins), call);
  }
  return result;
}

}  // namespace

ArrayPtr perform(Context& context, const Labelling& operation) {
  const Shape& shape = operation.input->shape();
  std::shared_ptr<DeviceArray> labels = context.array(shape, operation.input->precision());
  const Buffer parents = context.memory().allocate(shape.cells() * sizeof(Index));
  const Buffer numbers = context.memory().allocate(shape.cells() * sizeof(Index));
  const auto run = [&](Regions::Phase phase) {
    context.device().launch(launch_over<Regions>(shape.cells()), Regions{{},
                                                                         phase,
                                                                         tensor_of(*operation.input),
                                                                         tensor_of(*labels),
                                                                         shape.cells(),
                                                                         shape.width,
                                                                         operation.diagonal,
                                                                         static_cast<Index*>(parents.get()),
                                                                         static_cast<Index*>(numbers.get())});
  };
  run(Regions::Phase::plant);
  run(Regions::Phase::join);
  run(Regions::Phase::mark);
  const Buffer total = running_sums(context, numbers, shape.cells());
  run(Regions::Phase::number);
  Index regions = 0;
  context.device().copy({Transfer::Way::to_host, &regions, total.get(), sizeof regions});
  operation.check_count(regions);
  return labels;
}

ArrayPtr perform(Context& context, const Voting& operation) {
  const Buffer normals = context.memory().upload(Voting::normals().data(), Voting::kAngles * sizeof(Voting::Normal));
  const Bins call{.phase = Bins::Phase::vote,
                  .values = tensor_of(*operation.input),
                  .cells = operation.input->shape().cells(),
                  .width = operation.input->shape().width,
                  .normals = static_cast<const Voting::Normal*>(normals.get())};
  return filled_bins(context, call, operation.shape(), operation.input->precision());
}

ArrayPtr perform(Context& context, const Scattering& operation) {
  const Bins call{.phase = Bins::Phase::scatter,
                  .reduction = operation.reduction,
                  .averages = operation.averages,
                  .values = tensor_of(*operation.values),
                  .indices = tensor_of(*operation.indices),
                  .cells = operation.values->shape().cells()};
  return filled_bins(context, call, {operation.rows, 1}, operation.values->precision());
}

}  // namespace cnum::cuda
