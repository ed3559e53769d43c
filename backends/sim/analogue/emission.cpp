#include "backends/sim/analogue/emission.h"

#include <algorithm>
#include <climits>
#include <optional>
#include <utility>

namespace cnum::sim::analogue {
namespace {

// An input, half of its one term, or the sum of its terms, whose exponents do not count.
struct Part {
  std::vector<Digit> terms;
  bool halves = false;
  double gain = 1;  // No value is larger than this times the largest input.
  int uses = 0;
};

// Takes the exponents out of the sums, by Horner's rule.
class Halvings {
 public:
  Halvings(const DigitSums& sums, double headroom, int shrinking) : parts(sums.inputs), headroom_(headroom) {
    // Halving a node is of use only as far as the result needs it halved.
    std::vector<int> tops(sums.inputs + sums.sums.size(), INT_MAX);
    tops.back() = 0;
    for (auto sum = std::ssize(sums.sums) - 1; sum >= 0; --sum) {
      for (const Digit& digit : sums.sums[sum])
        tops[digit.node] = std::min(tops[digit.node], tops[sums.inputs + sum] - digit.exponent);
    }
    std::vector<Digit> held;  // What stands for each node.
    held.reserve(tops.size());
    for (int input = 0; input < sums.inputs; ++input) {
      Digit& small = held.emplace_back(Digit{input});
      while (small.exponent < shrinking) small = at_level(half(small), small.exponent + 1);
    }
    for (const std::vector<Digit>& digits : sums.sums) {
      Levels levels;
      for (const auto& [node, at, exponent, sign] : digits)
        levels[exponent + held[node].exponent].push_back(
            {held[node].node, at + held[node].at, 0, sign * held[node].sign});
      const bool is_result = &digits == &sums.sums.back();
      held.push_back(horner(std::move(levels), tops[held.size()], is_result));
    }
    result = held.back();
  }

  std::vector<Part> parts;
  Digit result;

 private:
  using Levels = std::map<int, std::vector<Digit>>;  // By exponent.

  double gain_of(const std::vector<Digit>& terms) const {
    double gain = 0;
    for (const Digit& term : terms) gain += parts[term.node].gain;
    return gain;
  }

  Digit sum(const std::vector<Digit>& terms) {
    if (terms.size() == 1) return terms.front();
    for (const Digit& term : terms) ++parts[term.node].uses;
    parts.push_back({terms, false, gain_of(terms)});
    return {static_cast<int>(parts.size()) - 1};
  }

  Digit half(Digit term) {
    const auto [known, is_new] = halves_.try_emplace(term.node, parts.size());
    if (is_new) {
      ++parts[term.node].uses;
      parts.push_back({{{term.node}}, true, parts[term.node].gain / 2});
    }
    term.node = known->second;
    return term;
  }

  // Moves terms to the next level, halved one by one, until the rest can be added.
  void make_room(std::vector<Digit>& terms, std::vector<Digit>& next) {
    std::map<int, double> gains;
    for (const Digit& term : terms) gains[term.node] += parts[term.node].gain;
    std::vector<std::pair<int, double>> order(gains.begin(), gains.end());
    std::ranges::stable_sort(order, std::greater(), &std::pair<int, double>::second);
    double total = gain_of(terms);
    for (std::size_t i = 0; i < order.size() && total > headroom_; ++i) {
      total -= order[i].second;
      gains.erase(order[i].first);
    }
    std::vector<Digit> staying;
    for (const Digit& term : terms) gains.contains(term.node) ? staying.push_back(term) : next.push_back(half(term));
    terms = std::move(staying);
  }

  // The exponent of what it gives is `top` if it `must_reach` that, and else the nearest at hand.
  Digit horner(Levels levels, int top, bool must_reach) {
    int level = levels.begin()->first;
    if (must_reach) level = std::min(level, top);
    for (; level < top; ++level) {
      std::vector<Digit> terms = std::move(levels[level]);
      levels.erase(level);
      if (gain_of(terms) > headroom_) make_room(terms, levels[level + 1]);
      if (levels.empty() && !must_reach) return at_level(sum(terms), level);
      if (!terms.empty()) levels[level + 1].push_back(half(sum(terms)));
    }
    // Above that, a sum is doubled by adding it twice.
    for (int high = levels.rbegin()->first; high > level; --high) {
      const Digit twice = sum(levels[high]);
      levels[high - 1].insert(levels[high - 1].end(), 2, twice);
    }
    return at_level(sum(levels[level]), level);
  }

  static Digit at_level(const Digit& term, int level) { return {term.node, term.at, level, term.sign}; }

  double headroom_;
  std::map<int, int> halves_;
};

// A sum is gathered on a tour: the partial sum hops from PE to PE, and takes up the terms that are there.
class Tours {
 public:
  Tours(int inputs, std::vector<Part> parts) : parts_(std::move(parts)), homes_(parts_.size()) {
    for (int input = 0; input < inputs; ++input)
      homes_[input] = {builder_.add({.kind = Macro::Kind::input, .index = input}), {}};
  }

  Program program(const Digit& result) {
    const ValueId value = gather({result});
    return builder_.finish({value});
  }

 private:
  // A register that holds a part as the neighbour `at` has it.
  struct Home {
    ValueId value;
    Shift at;
  };
  struct Stop {
    std::vector<ValueId> added;
    std::vector<ValueId> subtracted;
  };
  using Stops = std::map<Shift, Stop>;

  // Whether it can still be made at any neighbour.
  bool is_movable(int part) const {
    return !homes_[part] && (!parts_[part].halves || is_movable(parts_[part].terms.front().node));
  }

  Home home_of(int part, Shift wanted) {
    std::optional<Home>& home = homes_[part];
    if (home) return *home;
    std::vector<Digit> terms = parts_[part].terms;
    if (parts_[part].halves) {
      const Home whole = home_of(terms.front().node, wanted);
      return home.emplace(Home{builder_.add({Macro::Kind::halve, {whole.value}}), whole.at});
    }
    for (Digit& term : terms) term.at = term.at + wanted;
    return home.emplace(Home{gather(std::move(terms)), wanted});
  }

  void add_stop(Stops& stops, const Digit& term, Shift frame) {
    const Home home = home_of(term.node, term.at - frame);
    Stop& stop = stops[term.at - home.at];
    (term.sign > 0 ? stop.added : stop.subtracted).push_back(home.value);
  }

  // Up to `most` different values.
  static std::vector<ValueId> take(Stops& stops, Shift at, std::vector<ValueId> Stop::*which, std::size_t most) {
    std::vector<ValueId> taken;
    const auto stop = stops.find(at);
    if (stop == stops.end()) return taken;
    std::vector<ValueId>& values = stop->second.*which;
    for (auto i = std::ssize(values) - 1; i >= 0 && taken.size() < most; --i) {
      if (std::ranges::count(taken, values[i]) > 0) continue;
      taken.push_back(values[i]);
      values.erase(values.begin() + i);
    }
    if (stop->second.added.empty() && stop->second.subtracted.empty()) stops.erase(stop);
    return taken;
  }

  template <class Visit>
  static void for_stops_near(const Stops& stops, Shift at, const Visit& visit) {
    for (int down = -kMostHops; down <= kMostHops; ++down) {
      for (int right = std::abs(down) - kMostHops; right <= kMostHops - std::abs(down); ++right) {
        if (const auto stop = stops.find(at + Shift{down, right}); stop != stops.end()) visit(stop->first);
      }
    }
  }

  // It stays while there is more to take. Then the stop with the fewest others near it is next, so none is stranded.
  static Shift next_stop(const Stops& stops, Shift at) {
    if (stops.empty() || stops.contains(at)) return at;
    std::optional<std::pair<int, Shift>> best;
    for_stops_near(stops, at, [&](Shift stop) {
      int others = 0;
      for_stops_near(stops, stop, [&](Shift) { ++others; });
      if (!best || others < best->first) best = {others, stop};
    });
    if (best) return best->second;
    constexpr int kMostLookedAt = 64;
    Shift way = stops.begin()->first - at;
    int looked_at = 0;
    for (auto stop = stops.begin(); stop != stops.end() && looked_at++ < kMostLookedAt; ++stop) {
      if ((stop->first - at).hops() < way.hops()) way = stop->first - at;
    }
    const int down = std::clamp(way.down, -kMostHops, kMostHops);
    return at + Shift{down, std::clamp(way.right, std::abs(down) - kMostHops, kMostHops - std::abs(down))};
  }

  // The tour is laid out from its end, at the PE itself.
  ValueId gather(std::vector<Digit> terms) {
    std::ranges::stable_sort(terms, {}, [](const Digit& term) { return std::pair(term.at.hops(), term.sign); });
    Stops stops;
    std::vector<Digit> last;  // Made only for this sum, and so wherever the tour starts.
    for (const Digit& term : terms) {
      if (term.sign > 0 && parts_[term.node].uses <= 1 && is_movable(term.node)) {
        last.push_back(term);
      } else {
        add_stop(stops, term, {});
      }
    }
    std::vector<Macro> legs;
    for (Shift at; legs.empty() || !stops.empty();) {
      Macro leg{.subtracted = take(stops, at, &Stop::subtracted, kMostSubtracted)};
      leg.shift = next_stop(stops, at) - at;
      at = at + leg.shift;
      if (stops.size() <= 1 && (stops.empty() || stops.contains(at))) {
        for (const Digit& term : std::exchange(last, {})) add_stop(stops, term, at);
      }
      leg.operands = take(stops, at, &Stop::added, kMostAdded);
      if (leg.operands.size() == kMostAdded && !stops.empty()) {
        stops[at].added.push_back(leg.operands.back());  // Its place goes to the partial sum.
        leg.operands.pop_back();
      }
      legs.push_back(std::move(leg));
    }
    std::optional<ValueId> partial;
    for (auto leg = legs.rbegin(); leg != legs.rend(); ++leg) {
      if (partial && std::ranges::count(leg->operands, *partial) > 0) partial = builder_.add({.operands = {*partial}});
      if (partial) leg->operands.push_back(*partial);
      partial = leg->is_move() && leg->shift == Shift() ? leg->operands.front() : builder_.add(*leg);
    }
    return partial.value();
  }

  std::vector<Part> parts_;
  std::vector<std::optional<Home>> homes_;
  ProgramBuilder builder_;
};

}  // namespace

Program emit(const DigitSums& sums, double headroom, int shrinking) {
  Halvings halvings(sums, headroom, shrinking);
  return Tours(sums.inputs, std::move(halvings.parts)).program(halvings.result);
}

}  // namespace cnum::sim::analogue
