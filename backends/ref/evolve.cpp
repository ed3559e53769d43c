#include "backends/ref/evolve.h"

#include <cmath>
#include <utility>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"

namespace cnum::ref {
namespace {

// One channel of a run.
class Channel {
 public:
  Channel(const Stepping& stepping, std::unique_ptr<Equation> equation, Index channel)
      : stepping_(stepping),
        equation_(std::move(equation)),
        mask_(stepping.mask ? &channel_of(stepping.mask, channel) : nullptr),
        state_(equation_->start()) {}

  Layers& state() { return state_; }
  std::optional<Grid> output() const { return equation_->output(state_); }

  void step() {
    check_interrupt();
    const double h = stepping_.step;
    const Layers k1 = equation_->rates(state_);
    if (stepping_.method == Method::discrete) {
      state_ = updated([&](std::size_t layer, Index row, Index col) { return k1[layer].at(row, col); });
    } else if (stepping_.method == Method::euler) {
      state_ = moved({{h, &k1}});
    } else if (stepping_.method == Method::heun) {
      const Layers k2 = equation_->rates(moved({{h, &k1}}));
      state_ = moved({{h / 2, &k1}, {h / 2, &k2}});
    } else {
      const Layers k2 = equation_->rates(moved({{h / 2, &k1}}));
      const Layers k3 = equation_->rates(moved({{h / 2, &k2}}));
      const Layers k4 = equation_->rates(moved({{h, &k3}}));
      state_ = moved({{h / 6, &k1}, {h / 3, &k2}, {h / 3, &k3}, {h / 6, &k4}});
    }
  }

  void check_finite() const {
    for (const Grid& layer : state_) {
      for (const double cell : layer.cells()) {
        if (!std::isfinite(round_to(stepping_.precision, cell))) throw Diverged();
      }
    }
  }

  // The largest |x'| of those cells that evolve and are not held.
  double speed(const Rect& cells) const {
    const Layers rates = equation_->rates(state_);
    double largest = 0;
    for (std::size_t layer = 0; layer < state_.size(); ++layer) {
      for (Index row = cells.top; row < cells.bottom; ++row) {
        for (Index col = cells.left; col < cells.right; ++col) {
          const double x = state_[layer].at(row, col);
          double rate = rates[layer].at(row, col);
          if (stepping_.method == Method::discrete) rate = (rate - x) / stepping_.step;
          if (evolves(row, col) && !equation_->held(x, rate)) largest = folded(Reduction::max, largest, std::abs(rate));
        }
      }
    }
    return largest;
  }

 private:
  bool evolves(Index row, Index col) const { return mask_ == nullptr || mask_->at(row, col) > 0; }

  // The state, with next(layer, row, col) in the cells that evolve.
  template <class Next>
  Layers updated(Next next) const {
    Layers layers;
    for (std::size_t layer = 0; layer < state_.size(); ++layer) {
      layers.push_back(Grid::of(stepping_.shape.height, stepping_.shape.width, [&](Index row, Index col) {
        return evolves(row, col) ? next(layer, row, col) : state_[layer].at(row, col);
      }));
    }
    return layers;
  }

  // x + sum(time * rate).
  Layers moved(std::initializer_list<std::pair<double, const Layers*>> terms) const {
    return updated([&](std::size_t layer, Index row, Index col) {
      double x = state_[layer].at(row, col);
      for (const auto& [time, rates] : terms) x += time * (*rates)[layer].at(row, col);
      return x;
    });
  }

  const Stepping& stepping_;
  std::unique_ptr<Equation> equation_;
  const Grid* mask_;
  Layers state_;
};

class PlainRun final : public Run {
 public:
  PlainRun(Stepping stepping, const std::function<std::unique_ptr<Equation>(Index)>& equation_of)
      : stepping_(std::move(stepping)) {
    for (Index channel = 0; channel < stepping_.shape.channels; ++channel) {
      channels_.emplace_back(stepping_, equation_of(channel), channel);
    }
  }

  void advance(std::int64_t steps) override {
    for (Channel& channel : channels_) {
      for (std::int64_t step = 0; step < steps; ++step) channel.step();
    }
    for (const Channel& channel : channels_) channel.check_finite();
  }

  double measure(int /*index*/, double /*enough*/, const Rect& cells) override {
    double largest = 0;
    for (const Channel& channel : channels_) largest = folded(Reduction::max, largest, channel.speed(cells));
    return largest;
  }

  Probe probe(Index row, Index col) override {
    const double x = channels_[0].state()[0].at(row, col);
    const std::optional<Grid> y = channels_[0].output();
    return {x, y ? y->at(row, col) : x};
  }

  void set_state(Arrays layers) override {
    for (Index channel = 0; channel < std::ssize(channels_); ++channel)
      channels_[channel].state() = copies_of(layers, channel);
  }

  std::string_view path() const override { return "equations"; }

  Result show(bool with_output) override {
    Result result;
    if (with_output && channels_[0].output()) {
      result.output =
          array_of(stepping_.shape, stepping_.precision, [&](Index channel) { return *channels_[channel].output(); });
    }
    for (std::size_t layer = 0; layer < channels_[0].state().size(); ++layer) {
      result.layers.push_back(array_of(stepping_.shape, stepping_.precision,
                                       [&](Index channel) { return channels_[channel].state()[layer].copy(); }));
    }
    return result;
  }

 private:
  Stepping stepping_;
  std::vector<Channel> channels_;
};

}  // namespace

Layers copies_of(std::span<const ArrayPtr> arrays, Index channel) {
  Layers layers;
  for (const ArrayPtr& array : arrays) layers.push_back(channel_of(array, channel).copy());
  return layers;
}

std::unique_ptr<Run> evolve(const Stepping& stepping,
                            const std::function<std::unique_ptr<Equation>(Index)>& equation_of) {
  return std::make_unique<PlainRun>(stepping, equation_of);
}

}  // namespace cnum::ref
