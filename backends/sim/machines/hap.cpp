// The HAP and the ISP run the general programs, which are Paksoy's. This says where his tables support their costs.
#include "backends/sim/machines/machines.h"
#include "backends/sim/processor.h"

namespace cnum::sim {
namespace {

class Hap final : public Machine {
 public:
  using Machine::Machine;

  Cells form_weights(Processor& pe, const ArrayPtr& factors, bool has_signs) const override {
    if (has_signs && is_tabulated(pe, factors->shape())) pe.account.basis = Basis::validated;
    return Machine::form_weights(pe, factors, has_signs);
  }

  Cells recall(Processor& pe, const HopfieldRecall& recall, Index passes) const override {
    if (recall.mode == HopfieldRecall::Mode::synchronous && is_tabulated(pe, recall.net->shape())) {
      pe.account.basis = Basis::validated;
    }
    return Machine::recall(pe, recall, passes);
  }

 private:
  // The thesis's table for the ISP does not follow its own formulas, so it supports nothing.
  bool is_tabulated(const Processor& pe, const Shape& net) const {
    const Index cells = net.plane_cells();
    const Index side = specification().sides.front();
    return side > 1 && cells % side == 0 && cells <= side * side && pe.word_bits() == specification().word_bits;
  }
};

}  // namespace

std::unique_ptr<Machine> with_hap_methods(Specification specification) {
  return std::make_unique<Hap>(std::move(specification));
}

}  // namespace cnum::sim
