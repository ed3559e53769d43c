#include "backends/sim/analogue/sharing.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "backends/sim/analogue/emission.h"

namespace cnum::sim::analogue {
namespace {

// The fewest, and of one sign unless that takes more.
std::vector<Digit> digits_of(const Weights& weights) {
  constexpr int kMantissaBits = 53;
  std::vector<Digit> digits;
  for (const auto& [tap, weight] : weights) {
    int exponent = 0;
    const auto whole = static_cast<std::uint64_t>(std::ldexp(std::frexp(std::abs(weight), &exponent), kMantissaBits));
    const std::uint64_t changes = (3 * whole ^ whole) >> 1;
    const bool is_signed = std::popcount(changes) < std::popcount(whole);
    for (std::uint64_t left = is_signed ? changes : whole; left != 0; left &= left - 1) {
      const int place = std::countr_zero(left);
      const bool is_minus = is_signed && (whole >> (place + 1) & 1) != 0;
      digits.push_back({tap.first, tap.second, exponent - kMantissaBits + place, is_minus == (weight < 0) ? 1 : -1});
    }
  }
  return digits;
}

// With a new node for `common`, just before the result.
DigitSums with_node(DigitSums sums, const std::vector<Digit>& common, std::vector<Digit> result) {
  std::ranges::sort(result);
  sums.sums.back() = common;
  sums.sums.push_back(std::move(result));
  return sums;
}

int new_node(const DigitSums& sums) { return sums.inputs + static_cast<int>(sums.sums.size()) - 1; }

// Takes the factor (node + sign * node at `step`) out of each line of weights in that direction that has it.
std::optional<DigitSums> divided(const DigitSums& sums, int node, Shift step, int sign) {
  Weights weights;
  for (const Digit& digit : sums.sums.back()) weights[{digit.node, digit.at}] += std::ldexp(digit.sign, digit.exponent);
  std::map<Shift, std::map<int, double>> lines;  // By the place of their position 0.
  for (const auto& [tap, weight] : weights) {
    if (tap.first != node || weight == 0) continue;
    const int along = step.down != 0 ? tap.second.down : tap.second.right;
    const auto position =
        static_cast<int>(std::floor(along / static_cast<double>(step.down != 0 ? step.down : step.right)));
    lines[tap.second - Shift{position * step.down, position * step.right}][position] = weight;
  }
  int quotients = 0;
  for (auto& [origin, line] : lines) {
    const auto place = [&, from = origin](int position) {
      return from + Shift{position * step.down, position * step.right};
    };
    Weights quotient;
    double carried = 0;
    for (int position = line.begin()->first, end = line.rbegin()->first; position <= end; ++position) {
      carried = line[position] - sign * carried;
      if (carried != 0) quotient[{new_node(sums), place(position)}] = carried;
    }
    if (carried != 0) continue;
    for (const auto& [position, weight] : line) weights.erase({node, place(position)});
    quotients += static_cast<int>(quotient.size());
    weights.merge(quotient);
  }
  if (quotients < 2) return std::nullopt;
  return with_node(sums, {{node}, {node, step, 0, sign}}, digits_of(weights));
}

// The second digit is relative to the first.
using Pair = std::pair<int, Digit>;

// The most frequent first. The digits are sorted.
std::vector<Pair> frequent_pairs(const std::vector<Digit>& digits, std::size_t most) {
  std::map<Pair, int> counts;
  for (auto a = digits.begin(); a != digits.end(); ++a) {
    for (auto b = a + 1; b != digits.end(); ++b)
      ++counts[{a->node, {b->node, b->at - a->at, b->exponent - a->exponent, a->sign * b->sign}}];
  }
  std::vector<std::tuple<int, int, Pair>> ranking;
  for (const auto& [pair, count] : counts) {
    if (count > 1) ranking.emplace_back(-count, pair.second.at.hops() + 2 * std::abs(pair.second.exponent), pair);
  }
  std::ranges::sort(ranking);
  std::vector<Pair> pairs;
  for (std::size_t i = 0; i < std::min(most, ranking.size()); ++i) pairs.push_back(std::get<Pair>(ranking[i]));
  return pairs;
}

DigitSums paired(const DigitSums& sums, const Pair& pair) {
  const auto& [node, second] = pair;
  std::multiset<Digit> left(sums.sums.back().begin(), sums.sums.back().end());
  std::vector<Digit> result;
  while (!left.empty()) {
    Digit digit = left.extract(left.begin()).value();
    const auto partner =
        left.find({second.node, digit.at + second.at, digit.exponent + second.exponent, digit.sign * second.sign});
    if (digit.node == node && partner != left.end()) {
      left.erase(partner);
      digit.node = new_node(sums);
    }
    result.push_back(digit);
  }
  return with_node(sums, {{node}, second}, std::move(result));
}

std::vector<DigitSums> successors(const DigitSums& sums, std::size_t most_pairs) {
  constexpr std::array<Shift, 6> kSteps{{{0, 1}, {1, 0}, {0, 2}, {2, 0}, {1, 1}, {1, -1}}};
  std::vector<DigitSums> found;
  for (const Pair& pair : frequent_pairs(sums.sums.back(), most_pairs)) found.push_back(paired(sums, pair));
  std::map<int, std::set<Shift>> taps;
  for (const Digit& digit : sums.sums.back()) taps[digit.node].insert(digit.at);
  for (const auto& [node, places] : taps) {
    for (std::size_t i = 0; i < 2 * kSteps.size() && places.size() > 2; ++i) {
      if (auto next = divided(sums, node, kSteps[i / 2], i % 2 == 0 ? 1 : -1)) found.push_back(std::move(*next));
    }
  }
  return found;
}

struct Candidate {
  double cycles = 0;
  Program program;
};

// A beam search, which is the narrower the more digits there are. It gives the best for each number of registers.
std::map<int, Candidate> search(const Weights& weights, const Analogue& analogue) {
  constexpr std::size_t kMostDigits = 300;
  constexpr int kMostShared = 6;  // More would not fit the registers.
  std::map<int, Candidate> best;
  const auto rate = [&](const DigitSums& sums, int shrinking = 0) {
    Candidate candidate{0, emit(sums, std::max(2.0, analogue.largest_value()), shrinking)};
    for (const Macro& macro : candidate.program.macros) {
      if (macro.kind != Macro::Kind::input)
        candidate.cycles += macro.kind == Macro::Kind::sum ? analogue.sum : analogue.halve;
    }
    const auto [known, is_new] = best.try_emplace(registers_of(candidate.program).analogue, candidate);
    if (candidate.cycles < known->second.cycles) known->second = candidate;
    return candidate.cycles;
  };
  std::vector<Digit> digits = digits_of(weights);
  std::ranges::sort(digits);
  const std::size_t width = std::clamp<std::size_t>(2 * kMostDigits / digits.size(), 1, 12);
  std::vector<DigitSums> beam{{weights.rbegin()->first.first + 1, {digits}}};
  rate(beam.front());
  for (int shared = 0; !beam.empty(); ++shared) {
    for (int times = 1; (std::size_t{1} << times) <= digits.size(); ++times) rate(beam.front(), times);
    if (shared == kMostShared || digits.size() > kMostDigits) break;
    std::vector<std::pair<double, DigitSums>> rated;
    std::set<std::vector<std::vector<Digit>>> seen;
    for (const DigitSums& sums : beam) {
      for (const DigitSums& next : successors(sums, 2 + width)) {
        if (next.sums.back().size() <= 2 * digits.size() && seen.insert(next.sums).second)
          rated.emplace_back(rate(next), next);
      }
    }
    beam.clear();
    const auto keep_best = [&](const auto& measure) {
      std::ranges::stable_sort(rated, {}, measure);
      const auto end = rated.begin() + static_cast<Index>(std::min(width, rated.size()));
      for (auto next = rated.begin(); next != end; ++next) beam.push_back(std::move(next->second));
      rated.erase(rated.begin(), end);
    };
    keep_best([](const auto& next) { return next.first; });
    // A factor may pay only once the others are out too.
    keep_best([](const auto& next) { return next.second.sums.back().size(); });
  }
  return best;
}

}  // namespace

Program program_for(const Weights& weights, const Analogue& analogue, int registers) {
  constexpr std::size_t kMostKept = 512;
  thread_local std::map<std::tuple<Weights, double, double>, std::map<int, Candidate>> kept;
  if (kept.size() == kMostKept) kept.clear();
  std::map<int, Candidate>& found = kept[{weights, analogue.largest_value(), analogue.halve / analogue.sum}];
  if (found.empty()) found = search(weights, analogue);
  const Candidate* best = &found.begin()->second;
  for (const auto& [needed, candidate] : found) {
    if (needed <= registers && candidate.cycles < best->cycles) best = &candidate;
  }
  return best->program;
}

}  // namespace cnum::sim::analogue
