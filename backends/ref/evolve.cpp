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
        state_(equation_->start()) {
    for (std::size_t layer = 0; stepping.estimates_error && layer < state_.size(); ++layer)
      errors_.emplace_back(stepping.shape.height, stepping.shape.width);
  }

  Layers& state() { return state_; }
  const Layers& errors() const { return errors_; }
  std::optional<Grid> output() const { return equation_->output(state_); }

  void step() {
    check_interrupt();
    const double h = stepping_.step;
    const Layers k1 = rates(state_, 0, stepping_.method == Method::euler ? 1 : 0);
    if (stepping_.method == Method::discrete) {
      state_ = updated([&](std::size_t layer, Index row, Index col) { return k1[layer].at(row, col); });
    } else if (stepping_.method == Method::euler) {
      Layers next = moved({{h, &k1}});
      estimate(next, 1, [&] { return by_heun(k1, rates(next, 1)); });
      state_ = std::move(next);
    } else if (stepping_.method == Method::heun) {
      const Layers k2 = rates(moved({{h, &k1}}), 1, 2);
      Layers next = by_heun(k1, k2);
      estimate(next, 1, [&] {
        const Layers k3 = rates(moved({{h / 4, &k1}, {h / 4, &k2}}), 0.5);
        const Layers k4 = rates(next, 1);
        return moved({{h / 6, &k1}, {2 * h / 3, &k3}, {h / 6, &k4}});
      });
      state_ = std::move(next);
    } else {
      state_ = stepping_.method == Method::rk4      ? by_rk4(k1)
               : stepping_.method == Method::merson ? by_merson(k1)
                                                    : by_chebyshev(k1);
    }
    ++steps_;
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
    const Layers now = rates(state_, 0, stepping_.method == Method::euler ? 1 : 0);
    double largest = 0;
    for (std::size_t layer = 0; layer < state_.size(); ++layer) {
      for (Index row = cells.top; row < cells.bottom; ++row) {
        for (Index col = cells.left; col < cells.right; ++col) {
          const double x = state_[layer].at(row, col);
          double rate = now[layer].at(row, col);
          if (stepping_.method == Method::discrete) rate = (rate - x) / stepping_.step;
          if (evolves(row, col) && !equation_->held(x, rate)) largest = folded(Reduction::max, largest, std::abs(rate));
        }
      }
    }
    return largest;
  }

 private:
  Layers rates(const Layers& state, double share, double alone = 0) const {
    return equation_->rates(state, {steps_, share, alone});
  }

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

  // If errors are estimated, adds that share of the distance from `next` to what another formula gives.
  void estimate(const Layers& next, double share, const std::function<Layers()>& other) {
    if (errors_.empty()) return;
    const Layers rival = other();
    for (std::size_t layer = 0; layer < errors_.size(); ++layer) {
      errors_[layer] = Grid::of(stepping_.shape.height, stepping_.shape.width, [&](Index row, Index col) {
        return errors_[layer].at(row, col) + share * std::abs(next[layer].at(row, col) - rival[layer].at(row, col));
      });
    }
  }

  Layers by_heun(const Layers& k1, const Layers& k2) const {
    return moved({{stepping_.step / 2, &k1}, {stepping_.step / 2, &k2}});
  }

  Layers by_rk4(const Layers& k1) {
    const double h = stepping_.step;
    const Layers k2 = rates(moved({{h / 2, &k1}}), 0.5);
    const Layers k3 = rates(moved({{h / 2, &k2}}), 0.5);
    const Layers k4 = rates(moved({{h, &k3}}), 1, 6);
    Layers next = moved({{h / 6, &k1}, {h / 3, &k2}, {h / 3, &k3}, {h / 6, &k4}});
    estimate(next, 1, [&] {
      const Layers k5 = rates(moved({{5 * h / 32, &k1}, {7 * h / 32, &k2}, {13 * h / 32, &k3}, {-h / 32, &k4}}), 0.75);
      return moved({{-h / 2, &k1}, {7 * h / 3, &k2}, {7 * h / 3, &k3}, {13 * h / 6, &k4}, {-16 * h / 3, &k5}});
    });
    return next;
  }

  Layers by_merson(const Layers& k1) {
    const double h = stepping_.step;
    const Layers k2 = rates(moved({{h / 3, &k1}}), 1. / 3);
    const Layers k3 = rates(moved({{h / 6, &k1}, {h / 6, &k2}}), 1. / 3);
    const Layers k4 = rates(moved({{h / 8, &k1}, {3 * h / 8, &k3}}), 0.5);
    Layers first_try = moved({{h / 2, &k1}, {-3 * h / 2, &k3}, {2 * h, &k4}});
    const Layers k5 = rates(first_try, 1);
    Layers next = moved({{h / 6, &k1}, {2 * h / 3, &k4}, {h / 6, &k5}});
    estimate(next, 0.2, [&] { return std::move(first_try); });
    return next;
  }

  // Stage j has the stability polynomial 1 - b(j) T_j(w0) + b(j) T_j(w0 + w1 z), and T_j(cosh a) is cosh(j a).
  Layers by_chebyshev(const Layers& k1) {
    const double h = stepping_.step;
    const int stages = stepping_.stages;
    const double w0 = 1 + 2.0 / (13 * stages * stages);
    const double angle = std::acosh(w0);
    const auto slope = [&](int j) { return j * std::sinh(j * angle) / std::sinh(angle); };
    const auto bend = [&](int j) { return (j * j * std::cosh(j * angle) - w0 * slope(j)) / (w0 * w0 - 1); };
    const auto b = [&](int j) { return bend(std::max(j, 2)) / std::pow(slope(std::max(j, 2)), 2); };
    const double w1 = slope(stages) / bend(stages);
    Layers before = moved({});
    Layers now = moved({{h * b(1) * w1, &k1}});
    for (int j = 2; j <= stages; ++j) {
      const Layers k = rates(now, w1 * b(j - 1) * slope(j - 1));
      const double mu = 2 * b(j) * w0 / b(j - 1);
      const double nu = -b(j) / b(j - 2);
      const double time = h * mu * w1 / w0;
      const double back = -time * (1 - b(j - 1) * std::cosh((j - 1) * angle));
      Layers next = moved({{-mu - nu, &state_}, {mu, &now}, {nu, &before}, {time, &k}, {back, &k1}});
      before = std::exchange(now, std::move(next));
    }
    estimate(now, 0.8, [&] { return by_heun(k1, rates(now, 1)); });
    return now;
  }

  const Stepping& stepping_;
  std::unique_ptr<Equation> equation_;
  const Grid* mask_;
  Layers state_;
  Layers errors_;
  std::int64_t steps_ = 0;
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
    for (std::size_t layer = 0; layer < channels_[0].errors().size(); ++layer) {
      result.layers.push_back(array_of(stepping_.shape, stepping_.precision,
                                       [&](Index channel) { return channels_[channel].errors()[layer].copy(); }));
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
