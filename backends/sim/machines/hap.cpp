// The Highly Associative Processor of Paksoy's thesis (1992): a square mesh of bit-serial PEs with links to eight
// neighbours. With one PE and no limit of memory it is his ISP.
#include <bit>
#include <cmath>

#include "backends/sim/machines/machines.h"
#include "backends/sim/processor.h"

namespace cnum::sim {
namespace {

// Of the shortest way to write it with the binary digits -1, 0 and 1.
int signed_digits(std::int64_t whole) {
  const auto size = static_cast<std::uint64_t>(std::abs(whole));
  return std::popcount(3 * size ^ size);
}

class Hap final : public Machine {
 public:
  Hap(Index side, double clock)
      : Machine({.name = side == 1 ? "isp" : "hap:" + std::to_string(side * side),
                 .pes = side * side,
                 .cycle = 1 / clock,
                 .local_bits = side == 1 ? std::nullopt : std::optional<Index>(1024),
                 .word_bits = 12}),
        side_(side),
        clock_(clock) {}

  Grid grid_for(Index /*height*/, Index /*width*/) const override { return {side_, side_}; }
  std::unique_ptr<Machine> sequential() const override { return std::make_unique<Hap>(1, clock_); }

  double price(Act act, const Operands& operands) const override {
    const double n = operands.bits;
    switch (act) {
      // Stated in the thesis, or following from its formulas.
      case Act::write:
        return n;
      case Act::move:
        return 2 * n;
      case Act::add:
        return 2 * n + operands.other_bits;
      case Act::masked_add:
        return 3 * n + 1;
      case Act::increment:
      case Act::compare:
      case Act::locate:
        return 2 * n + 1;
      case Act::multiply_signs:
        return n + 3;
      case Act::negate_if:
        return 2 * n + 4;
      case Act::test_zero:
        return n + 2;
      case Act::threshold:
        return n + 1;
      case Act::set_mask:
      case Act::any:
        return 1;
      case Act::hop:
        return 3 * n * static_cast<double>(std::max(std::abs(operands.down), std::abs(operands.right)));
      case Act::fetch:
      case Act::stow:
        return 4 * n;
      // Made of those.
      case Act::logic:
        return 3;
      case Act::match:
        return 3 * n;
      case Act::weigh:
        return 3 * n * signed_digits(operands.whole);
      case Act::multiply:
        return operands.other_bits * (3 * n + 1);
      case Act::divide:  // A comparison and a masked subtraction for each bit.
        return n * (5 * n + 2);
      case Act::function:  // CORDIC: three additions for each bit.
        return 9 * n * n;
      case Act::read:  // Each bit is masked, and goes through the global OR.
        return 4 * n;
      case Act::extreme:  // Likewise, and the losers drop out.
        return 7 * n;
      case Act::first:  // The least address.
        return 7.0 * bits_for(side_ * side_ - 1);
    }
    return 0;
  }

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
    return side_ > 1 && cells % side_ == 0 && cells <= side_ * side_ && pe.word_bits() == specification().word_bits;
  }

  Index side_;
  double clock_;
};

constexpr double kThesisClock = 20e6;

std::unique_ptr<Machine> make_hap(const Request& request) {
  if (request.sides.size() != 1 || request.sides[0] < 4) return nullptr;
  const Index side = std::llround(std::sqrt(request.sides[0]));
  if (side * side != request.sides[0] || !std::has_single_bit(static_cast<std::uint64_t>(side))) return nullptr;
  return std::make_unique<Hap>(side, request.constants.at("clock"));
}

std::unique_ptr<Machine> make_isp(const Request& request) {
  return request.sides.empty() ? std::make_unique<Hap>(1, request.constants.at("clock")) : nullptr;
}

}  // namespace

MachineEntry hap_entry() {
  return {"hap", "hap:P, where P is a power of 4, such as 1024, 4096 or 16384", {{"clock", kThesisClock}}, make_hap};
}

MachineEntry isp_entry() {
  return {"isp", "isp, which has one PE and takes no size", {{"clock", kThesisClock}}, make_isp};
}

}  // namespace cnum::sim
