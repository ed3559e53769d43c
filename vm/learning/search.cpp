#include "vm/learning/search.h"

#include <algorithm>
#include <cmath>

#include "backends/base/module.h"
#include "backends/base/random.h"

namespace cnum::learning {
namespace {

// A simple gene is found sooner, and is the likelier to be right on other images.
std::vector<Space> spaces_of(const SearchOptions& options) {
  const Space all(options.given, options.freedom);
  Freedom uncoupled = options.freedom;
  uncoupled.is_uncoupled = true;
  Freedom isotropic = options.freedom;
  isotropic.symmetry = Symmetry::isotropic;
  std::vector<Space> spaces;
  for (const Freedom& less : {uncoupled, isotropic}) {
    if (Space space(options.given, less); space.size() < all.size()) spaces.push_back(std::move(space));
  }
  spaces.push_back(all);
  return spaces;
}

Weights with_z_moved(Weights weights, double share) {
  weights.z.entries.front() += share * weights.norm();
  return weights;
}

// One run of CMA-ES.
struct Descent {
  const Space& space;
  Point start;
  double spread;
  int doublings = 0;       // Of the usual size of a generation.
  double depth_share = 1;  // Of Score::depth in the loss.
  double margin = 0;       // If positive, a point is tried with z moved by so much each way.
};

class Search {
 public:
  Search(Objective& objective, const SearchOptions& options, Finding& finding, const std::function<void()>& report)
      : objective_(objective), options_(options), finding_(finding), report_(report), spaces_(spaces_of(options)) {}

  void run() {
    const Weights start = spaces_.back().at(spaces_.back().nearest(options_.given));
    finding_.weights = start;
    finding_.error = scores({start}).front().error;
    const Space* home = &spaces_.back();
    for (int round = 0; !fits() && !is_spent_; ++round) {
      for (std::size_t i = 0; i < spaces_.size() && !fits(); ++i) descend(attempt(*(home = &spaces_[i]), round));
    }
    if (fits() && options_.freedom.z && objective_.wants_black_and_white()) widen(*home);
  }

 private:
  bool fits() const { return finding_.error <= options_.goal; }
  double uniform() { return uniform_at(random_key(options_.seed, 0), draws_++); }

  // Nothing, and is_spent_, if the budget lacks so many trials.
  std::vector<Score> scores(const std::vector<Weights>& trials) {
    is_spent_ |= finding_.trials + std::ssize(trials) > options_.budget;
    if (is_spent_) return {};
    std::vector<Score> all = objective_.scores(trials);
    finding_.trials += std::ssize(trials);
    return all;
  }

  // Rounds take turns: from the gene as given, from the best so far, and from anywhere.
  Descent attempt(const Space& space, int round) {
    const double scale = std::min(options_.freedom.bound / 4, 2.5);
    if (round == 0) return {space, space.nearest(options_.given), scale / 2};
    if (round % 3 == 1) return {space, space.nearest(finding_.weights), scale * std::pow(0.03, uniform()), 1, 0};
    Point start(space.size());
    for (double& number : start) number = scale * (2 * uniform() - 1);
    return {space, start, scale, std::min(1 + round / 3, 3), round % 3 == 2 ? 0.1 : 1};
  }

  // Whether it reached the goal.
  bool descend(const Descent& descent) {
    constexpr double kRealGain = 0.999;
    const auto numbers = static_cast<double>(descent.space.size());
    const auto size = static_cast<unsigned>(6 + 2 * std::floor(1.5 * std::log(numbers))) << descent.doublings;
    const auto patience = static_cast<int>(20 + 60 * numbers / size);
    const std::unique_ptr<Optimiser> optimiser(CNUM_IN_MODULE("cnum_optimiser", cnum_optimiser)(
        descent.start, descent.spread, size, static_cast<unsigned>(uniform() * 0x1p32)));
    double least = HUGE_VAL;
    for (int idle = 0; idle < patience; ++idle) {
      const std::vector<double> losses = losses_of(optimiser->ask(), descent);
      report_();
      if (is_spent_) return false;
      if (fits() && finding_.margin >= descent.margin) return true;
      optimiser->broadcast(losses);
      if (const double best = std::ranges::min(losses); best < kRealGain * least)
        std::tie(least, idle) = std::pair(best, 0);
    }
    return false;
  }

  // Also notes the best gene among them.
  std::vector<double> losses_of(const std::vector<Point>& points, const Descent& descent) {
    constexpr double kExcessShare = 1e-3;
    const std::vector<double> moves =
        descent.margin > 0 ? std::vector{-descent.margin, descent.margin} : std::vector{0.0};
    std::vector<Weights> trials;
    for (const Point& point : points) {
      for (const double move : moves) trials.push_back(with_z_moved(descent.space.at(point), move));
    }
    const std::vector<Score> all = scores(trials);
    std::vector<double> losses;
    for (std::size_t i = 0; i < all.size() / moves.size(); ++i) {
      double loss = 0;
      double worst = 0;
      for (const auto& [error, depth, steps] : std::span(all).subspan(i * moves.size(), moves.size())) {
        loss += error + descent.depth_share * depth;
        worst = std::max(worst, error);
      }
      losses.push_back(loss * (1 + kExcessShare * descent.space.excess(points[i])));
      note(descent.space.at(points[i]), worst, descent.margin);
    }
    return losses;
  }

  void note(const Weights& weights, double error, double margin) {
    if (margin == 0 && error < finding_.error) finding_ = {weights, error, 0, finding_.trials};
    if (margin <= finding_.margin || error > options_.goal) return;
    // Right on both sides need not be right in between.
    const std::vector<Score> own = scores({weights});
    if (!own.empty() && own.front().error <= options_.goal)
      finding_ = {weights, own.front().error, margin, finding_.trials};
  }

  // Asks for more and more margin, and for less of a gain after each failure.
  void widen(const Space& space) {
    constexpr int kMostFailures = 5;
    double gain = 0.02;
    for (int failures = 0; failures < kMostFailures && !is_spent_;) {
      const double spread = 0.2 * finding_.weights.norm() / std::sqrt(static_cast<double>(space.size())) + 0.01;
      if (descend({space, space.nearest(finding_.weights), spread, 0, 1, finding_.margin + gain})) {
        if (failures == 0) gain *= 1.5;
      } else {
        gain /= 2;
        ++failures;
      }
    }
  }

  Objective& objective_;
  const SearchOptions& options_;
  Finding& finding_;
  const std::function<void()>& report_;
  std::vector<Space> spaces_;  // The freest is last.
  Index draws_ = 0;
  bool is_spent_ = false;
};

}  // namespace

void search(Objective& objective, const SearchOptions& options, Finding& finding, const std::function<void()>& report) {
  Search(objective, options, finding, report).run();
}

}  // namespace cnum::learning
