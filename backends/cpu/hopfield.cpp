#include "backends/cpu/hopfield.h"

#include <algorithm>

#include "backends/cpu/host_array.h"
#include "backends/interface/hopfield_lowering.h"

namespace cnum::cpu {
namespace {

template <class Cell>
void update_together(Context& context, const RecallCells<Cell>& pass) {
  constexpr Index kRun = 4096;
  constexpr double kOperationsPerTerm = 16;
  const Index terms = pass.cells * (pass.factored ? pass.channels : 1);
  const int threads = context.workers().count_for(kOperationsPerTerm * static_cast<double>(terms));
  context.workers().for_each(divide_up(pass.cells, kRun), threads, [&](Index run, int) {
    for (Index cell = run * kRun; cell < std::min(pass.cells, (run + 1) * kRun); ++cell) {
      pass.next[cell] = static_cast<Cell>(pass.spin(cell));
    }
  });
}

template <class Cell>
void update_in_turn(const RecallCells<Cell>& pass) {
  for (Index cell = 0; cell < pass.cells; ++cell) {
    const double spin = pass.spin(cell);
    pass.next[cell] = static_cast<Cell>(spin);
    if (spin == pass.state[cell]) continue;
    for (Index channel = 0; channel < pass.channels; ++channel) pass.follow(cell, spin - pass.state[cell], channel);
  }
}

}  // namespace

Recollection recall(Backend& backend, Context& context, const HopfieldRecall& operation) {
  const Shape& net = operation.net->shape();
  return recall_by_passes(backend, operation, [&](const ArrayPtr& state, const ArrayPtr& sums) {
    auto next = std::make_shared<HostArray>(state->shape(), state->precision());
    with_cell_type(state->precision(), [&]<class Cell>(Cell) {
      const RecallCells<Cell> pass{.net = HostArray::of(operation.net).channel<Cell>(0),
                                   .cells = net.plane_cells(),
                                   .channels = net.channels,
                                   .factored = is_factored(net),
                                   .sums = HostArray::of(sums).channel<double>(0),
                                   .state = HostArray::of(state).channel<Cell>(0),
                                   .next = next->channel<Cell>(0)};
      operation.mode == HopfieldRecall::Mode::synchronous ? update_together(context, pass) : update_in_turn(pass);
    });
    return next;
  });
}

}  // namespace cnum::cpu
