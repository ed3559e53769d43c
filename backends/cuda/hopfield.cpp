#include "backends/cuda/hopfield.h"

#include <algorithm>

#include "backends/cuda/tiling.h"

namespace cnum::cuda {

Recollection recall(Backend& backend, Context& context, const HopfieldRecall& operation) {
  const Shape& net = operation.net->shape();
  return recall_by_passes(backend, operation, [&](const ArrayPtr& state, const ArrayPtr& sums) {
    std::shared_ptr<DeviceArray> next = context.array(state->shape(), state->precision());
    with_cell_type(state->precision(), [&]<class Real>(Real) {
      const RecallCells<Real> pass{.net = static_cast<const Real*>(plane_of(*operation.net).origin),
                                   .cells = net.plane_cells(),
                                   .channels = net.channels,
                                   .factored = is_factored(net),
                                   .sums = static_cast<double*>(plane_of(*sums).origin),
                                   .state = static_cast<const Real*>(plane_of(*state).origin),
                                   .next = static_cast<Real*>(next->cells())};
      if (operation.mode == HopfieldRecall::Mode::synchronous) {
        constexpr int kThreads = Spins<Real>::kThreads;
        context.device().launch({divide_up(pass.cells, kThreads), kThreads}, Spins<Real>{{}, pass});
      } else {
        // A thread a sum. More would only look further past the next cell that changes.
        const auto threads =
            static_cast<int>(std::min<Index>(divide_up(pass.channels, kWarp) * kWarp, SpinsInTurn<Real>::kThreads));
        context.device().launch({1, threads, threads * sizeof(Real)}, SpinsInTurn<Real>{{}, pass});
      }
    });
    return next;
  });
}

}  // namespace cnum::cuda
