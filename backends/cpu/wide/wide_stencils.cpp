#include "backends/cpu/wide/wide_stencils.h"

#include "backends/cpu/transfer.h"
#include "backends/ir/passes/euler_cnn.h"

namespace cnum::cpu::wide {

// In the operand's precision, or in f64 where that fails.
class CpuWideStencils::Sum final : public FourierSum {
 public:
  Sum(CpuWideStencils& owner, Taps taps, const Tiles& tiles) : owner_(owner), taps_(std::move(taps)), tiles_(tiles) {}

  double cost() const override {
    constexpr double kTapsPerCall = 3e5;
    return tiles_.cost() + kTapsPerCall;
  }
  Index kept_cells() const override { return tiles_.cells(); }

  ArrayPtr of(const ArrayPtr& operand, const Boundary& boundary) override {
    const auto sum_in = [&](Precision precision) {
      std::unique_ptr<TiledSum>& sum = sums_[static_cast<std::size_t>(precision)];
      if (!sum) sum = TiledSum::make(owner_.workers_, owner_.kernels_, taps_, tiles_, precision);
      return sum->of(converted(owner_.backend(), operand, precision), boundary);
    };
    const ArrayPtr sums = sum_in(operand->precision());
    return sums ? sums : sum_in(Precision::f64);
  }

 private:
  CpuWideStencils& owner_;
  Taps taps_;
  Tiles tiles_;
  std::array<std::unique_ptr<TiledSum>, 2> sums_;  // By precision.
};

std::unique_ptr<FourierSum> CpuWideStencils::fourier_sum(const Taps& taps, const Shape& plane, Precision /*precision*/,
                                                         bool is_periodic, double limit) {
  auto sum = std::make_unique<Sum>(*this, taps, Tiles(plane, reach_of(taps), is_periodic));
  return sum->cost() < limit ? std::move(sum) : nullptr;
}

ArrayPtr CpuWideStencils::padded(const ArrayPtr& array, const Boundary& boundary, const Margin& margin,
                                 Precision precision) {
  const Shape& shape = array->shape();
  const Rect area = Rect::of(shape).grown(margin);
  const auto result = std::make_shared<HostArray>(Shape{area.height(), area.width(), shape.channels}, precision);
  const Canvas canvas{shape.height, shape.width, shape.channels, boundary};
  with_cell_type(precision, [&]<class Cell>(Cell) {
    for (Index channel = 0; channel < canvas.channels; ++channel) {
      gather(array, channel, canvas, area, View<Cell>{result->channel<Cell>(channel), area.width()});
    }
  });
  return result;
}

// A folded step does.
bool CpuWideStencils::splits_stencils(const ir::Step& step) const { return ir::EulerCnn::of(step).has_value(); }

}  // namespace cnum::cpu::wide
