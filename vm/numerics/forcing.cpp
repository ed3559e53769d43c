#include "vm/numerics/forcing.h"

#include <cmath>
#include <numeric>

namespace cnum::numerics {

std::vector<minivm::ParameterId> Forcing::parameters() const {
  std::vector<minivm::ParameterId> all = timed;
  for (const WhiteNoise& noise : noises) all.insert(all.end(), {noise.first, noise.first + 1, noise.first + 2});
  return all;
}

// Noise that is held through a step is read as Stratonovich. That is Ito's reading too unless its scale depends on the
// state, and then it comes in only with the step's last rates, whose state it has not touched.
void Forcing::write(double time, const Instant& instant, double h, std::span<double> values) const {
  thread_local std::vector<double> nodes;
  evaluate(of_time, std::array{start + time}, nodes);
  auto next = values.begin();
  for (const minivm::NodeId result : of_time.results) *next++ = nodes[result];
  for (const WhiteNoise& noise : noises) {
    next = std::ranges::copy(keys_from(split_mix(noise.key, instant.step)), next).out;
    *next++ = h == 0 ? 0 : (is_additive ? 1 : instant.alone) / std::sqrt(h);
  }
}

std::optional<Forcing::Jump> Forcing::first_jump(double from, double to, std::int64_t looks) const {
  using enum minivm::Opcode;
  std::vector<double> nodes;
  // Which piece each function that has pieces is on.
  const auto find_pieces = [&](double time, std::vector<double>& pieces) {
    evaluate(of_time, std::array{start + time}, nodes);
    pieces.clear();
    for (std::size_t id = 0; id < nodes.size(); ++id) {
      const auto& [opcode, operands, index] = of_time.nodes[id];
      if (!is_cell_function(opcode) || std::isnan(nodes[id])) continue;
      if (opcode == modulo) pieces.push_back(std::round((nodes[operands[0]] - nodes[id]) / nodes[operands[1]]));
      if (opcode == select) pieces.push_back(nodes[operands[0]] > 0 ? 1 : 0);
      if (cell_function(opcode).gives_truth || opcode == sign || opcode == floor || opcode == round ||
          opcode == bipolar)
        pieces.push_back(nodes[id]);
    }
  };
  std::vector<double> first;
  std::vector<double> later;
  find_pieces(from, first);
  const auto has_jumped = [&](double time) {
    find_pieces(time, later);
    return later != first;
  };
  Jump jump{from, from};
  for (std::int64_t look = 1; !has_jumped(jump.after); ++look) {
    if (look > looks || first.empty()) return std::nullopt;
    jump = {jump.after, std::lerp(from, to, static_cast<double>(look) / static_cast<double>(looks))};
  }
  for (double middle = 0; middle = std::midpoint(jump.before, jump.after), jump.before < middle && middle < jump.after;)
    (has_jumped(middle) ? jump.after : jump.before) = middle;
  return jump;
}

double Forcing::steady_from(double end) const {
  constexpr int kLooks = 1 << 16;
  constexpr double kUnnoticed = 1e-4;  // Of a value's widest swing.
  // Early times are looked at more closely.
  const auto time_of = [&](int look) { return end * std::pow(static_cast<double>(look) / kLooks, 2); };
  std::vector<double> last;
  std::vector<double> nodes;
  evaluate(of_time, std::array{start + end}, last);
  std::vector<double> swings(last.size());
  int steady = 0;
  for (int look = 0; look < kLooks && !timed.empty(); ++look) {
    evaluate(of_time, std::array{start + time_of(look)}, nodes);
    for (const minivm::NodeId id : of_time.results) {
      const double distance = std::abs(nodes[id] - last[id]);
      swings[id] = std::max(swings[id], distance);
      if (distance > kUnnoticed * swings[id]) steady = look + 1;
    }
  }
  return time_of(steady);
}

}  // namespace cnum::numerics
