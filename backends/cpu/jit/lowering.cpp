#include "backends/cpu/jit/lowering.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "backends/cpu/jit/vector_maths.h"

namespace cnum::cpu::jit {
namespace {

using minivm::Opcode;

constexpr std::ptrdiff_t kLongFunction = 10;  // In nodes.

// A row of a value in memory, as a round reads it.
struct Stream {
  Value value;
  int row;
  bool saturated;

  auto operator<=>(const Stream&) const = default;
};

struct Round {
  int rows = 1;
  int vectors = 1;
  // A vector as wide as a cache line straddles two wherever it is not aligned. So these streams are loaded and
  // saturated once, and their neighbours to the side come from the registers.
  std::set<Stream> carried;
};

class Lowering {
 public:
  Lowering(ChainSource& source, Round round)
      : source_(source),
        code_(source.routine.instructions),
        round_(std::move(round)),
        b_(source.target, source.numbers) {
    b_.code.rows = round_.rows;
    b_.code.vectors = round_.vectors;
    if (source.routine.may_contract) find_products();
    for (const Value id : source.instructions) lower(id);
  }

  VectorCode code() const { return b_.ordered(); }
  // Those that are read to the side of the cell.
  const std::set<Stream>& sideways() const { return sideways_; }

 private:
  // One vector for each place of the round, row by row.
  using Group = std::vector<Vector>;

  int places() const { return round_.rows * round_.vectors; }
  int row_of(int place) const { return place / round_.vectors; }
  int col_of(int place) const { return place % round_.vectors * source_.target.lanes(); }

  bool is(Value id, Opcode opcode) const {
    return code_[id].action == Action::function && minivm::kCellFunctions[code_[id].index].opcode == opcode;
  }

  // Those that nothing needs but one sum or difference.
  void find_products() {
    std::map<Value, int> readers;
    for (const Value id : source_.instructions) {
      for (const Value operand : code_[id].operands) ++readers[operand];
      if (code_[id].action != Action::sum) continue;
      for (const TapCluster& cluster : source_.routine.sums[code_[id].index]) ++readers[cluster.value];
    }
    for (const Value id : source_.instructions) {
      if (is(id, Opcode::multiply) && readers[id] == 1 && !is_stored(id)) lone_products_.insert(id);
    }
  }

  bool is_stored(Value id) const { return code_[id].output != kNone || code_[id].slot != kNone; }

  int view_of(Value id) {
    const auto view = static_cast<int>(std::ranges::find(source_.views, id) - source_.views.begin());
    if (view == std::ssize(source_.views)) source_.views.push_back(id);
    return view;
  }

  Vector weight(ParameterId id) { return id >= 0 ? b_.parameter(id) : b_.literal(id == kZeroWeight ? 0 : 1); }

  Vector loaded(const Stream& stream, int col) {
    const Vector cells = b_.add({.op = Op::load, .at = {view_of(stream.value), stream.row, col}});
    return stream.saturated ? saturated(b_, cells) : cells;
  }

  // The stream's vector before the round's own, that one, and the next.
  const std::array<Vector, 3>& window_of(const Stream& stream) {
    const auto [known, is_new] = windows_.try_emplace(stream);
    if (!is_new) return known->second;
    const int lanes = source_.target.lanes();
    const auto first = static_cast<int>(b_.code.carries.size());
    const auto carried = [&](int index) { return b_.add({.op = Op::carried, .at = {index}}); };
    known->second = {carried(first), carried(first + 1), kNone};
    b_.code.carries.push_back({loaded(stream, -lanes), known->second[1]});
    b_.code.carries.push_back({loaded(stream, 0), kNone});
    return known->second;
  }

  // Made as late as can be, so that it waits in no register.
  Vector next_of(const Stream& stream) {
    std::array<Vector, 3>& window = windows_.at(stream);
    window[2] = loaded(stream, source_.target.lanes());
    return b_.code.carries[b_.code.nodes[window[1]].at[0]].next = window[2];
  }

  Vector read(Value id, int place, int down = 0, int right = 0, bool saturates = false) {
    for (; code_[id].action == Action::shift; id = code_[id].operands[0]) {
      down += code_[id].down;
      right += code_[id].right;
    }
    if (code_[id].action == Action::constant) return weight(code_[id].number);
    // A chain reads no neighbour of its own values.
    if (const auto own = groups_.find(id); own != groups_.end()) {
      const Vector value = own->second[place + down * round_.vectors];
      return saturates ? saturated(b_, value) : value;
    }
    const Stream stream{id, row_of(place) + down, saturates};
    const int lanes = source_.target.lanes();
    if (right != 0 && std::abs(right) < lanes) sideways_.insert(stream);
    if (!round_.carried.contains(stream) || std::abs(right) >= lanes) return loaded(stream, col_of(place) + right);
    const auto [before, middle, unused] = window_of(stream);
    if (right == 0) return middle;
    return right < 0 ? b_.add({Op::join, {before, middle}, {lanes + right}})
                     : b_.add({Op::join, {middle, next_of(stream)}, {right}});
  }

  void add_term(Vector& sum, Vector value, ParameterId times) {
    if (times == minivm::kUnitWeight) {
      sum = sum == kNone ? value : b_.apply(Op::add, sum, value);
    } else {
      sum = sum == kNone ? b_.apply(Op::multiply, value, weight(times)) : b_.apply(Op::fma, value, weight(times), sum);
    }
  }

  // Each vector is read once, for all the sums that weigh it.
  void add_column(Group& sums, const TapCluster& cluster, int right, std::span<const ParameterId> weights) {
    for (int row = 0; row < round_.rows + std::ssize(weights) - 1; ++row) {
      for (int across = 0; across < round_.vectors; ++across) {
        for (int tap = 0; tap < std::ssize(weights); ++tap) {
          if (row < tap || row - tap >= round_.rows || weights[tap] == kZeroWeight) continue;
          const int place = (row - tap) * round_.vectors + across;
          const auto at = [&](int col) {
            return read(cluster.value, place, cluster.down + tap, col, cluster.saturated);
          };
          const Vector value = at(right);
          add_term(sums[place],
                   cluster.pattern == Pattern::twins ? b_.apply(Op::add, value, at(right + cluster.across)) : value,
                   weights[tap]);
        }
      }
    }
  }

  // Taps of one weight are added first, along each row and then down, so that rows of the round share the work.
  void add_by_weights(Group& sums, const TapCluster& window) {
    for (int place = 0; place < places(); ++place) {
      for (const ParameterId& times : window.weights) {
        if (times == kZeroWeight || &*std::ranges::find(window.weights, times) != &times) continue;
        Vector total = kNone;
        for (int row = 0; row < 3; ++row) {
          Vector along = kNone;
          for (const int col : {0, 2, 1}) {
            if (window.weights[3 * col + row] != times) continue;
            add_term(along, read(window.value, place, row - 1, col - 1, window.saturated), minivm::kUnitWeight);
          }
          if (along != kNone) add_term(total, along, minivm::kUnitWeight);
        }
        add_term(sums[place], total, times);
      }
    }
  }

  Group sum_of(const Instruction& instruction) {
    Group sums(places(), kNone);
    const std::vector<TapCluster>& clusters = source_.routine.sums[instruction.index];
    for (int place = 0; place < places(); ++place) {
      if (instruction.operands[0] != kNone) {
        sums[place] = read(instruction.operands[0], place);
      } else if (instruction.number != kZeroWeight || !source_.routine.may_contract || clusters.empty()) {
        sums[place] = weight(instruction.number);  // Even a zero, so that a sum of zeros is never -0.
      }
    }
    for (const TapCluster& cluster : clusters) {
      const std::span<const ParameterId> weights = cluster.weights;
      const auto repeats = [&](ParameterId id) { return id != kZeroWeight && std::ranges::count(weights, id) > 1; };
      if (cluster.pattern < Pattern::cross) {
        add_column(sums, cluster, cluster.right, weights.first(cluster.rows));
      } else if (std::ranges::any_of(weights, repeats)) {
        add_by_weights(sums, cluster);
      } else {
        for (const int col : {1, 0, 2}) add_column(sums, cluster, col - 1, weights.subspan(std::size_t{3} * col, 3));
      }
    }
    return sums;
  }

  // A sum or difference with the product in it, if there is one.
  std::optional<Vector> contracted(Value id, int place) {
    if (!is(id, Opcode::add) && !is(id, Opcode::subtract)) return std::nullopt;
    for (const int side : {1, 0}) {
      const Value product = code_[id].operands[side];
      if (!lone_products_.contains(product)) continue;
      const Op op = is(id, Opcode::add) ? Op::fma : side == 0 ? Op::fms : Op::fnma;
      const Vector a = read(code_[product].operands[0], place);
      const Vector b = read(code_[product].operands[1], place);
      return b_.apply(op, a, b, read(code_[id].operands[1 - side], place));
    }
    return std::nullopt;
  }

  Vector function_at(Value id, int place) {
    if (const std::optional<Vector> fused = contracted(id, place)) return *fused;
    const Instruction& instruction = code_[id];
    std::array<Vector, 3> operands{};
    for (int i = 0; i < 3 && instruction.operands[i] != kNone; ++i) operands[i] = read(instruction.operands[i], place);
    if (instruction.action == Action::copy) return operands[0];
    if (is(id, Opcode::power) && code_[instruction.operands[1]].action == Action::constant) {
      for (const auto& [parameter, exponent] : source_.exponents) {
        if (parameter == code_[instruction.operands[1]].number) return power_of(b_, operands[0], exponent);
      }
    }
    return cell_function(b_, minivm::kCellFunctions[instruction.index].opcode, operands[0], operands[1], operands[2]);
  }

  void lower(Value id) {
    Group group = code_[id].action == Action::sum ? sum_of(code_[id]) : Group();
    const auto first = static_cast<Vector>(b_.code.nodes.size());
    while (std::ssize(group) < places()) group.push_back(function_at(id, static_cast<int>(group.size())));
    // A processor cannot look far enough ahead to overlap the long chains of transcendental functions by itself.
    if (std::ssize(b_.code.nodes) - first > kLongFunction * places()) b_.interleave(first);
    for (int place = 0; is_stored(id) && place < places(); ++place)
      b_.add({Op::store, {group[place]}, {view_of(id), row_of(place), col_of(place)}});
    groups_[id] = std::move(group);
    if (id != source_.instructions.back()) return;
    for (const auto& [stream, window] : windows_) next_of(stream);
  }

  ChainSource& source_;
  const std::vector<Instruction>& code_;
  Round round_;
  VectorBuilder b_;
  std::map<Value, Group> groups_;
  std::set<Value> lone_products_;
  std::set<Stream> sideways_;
  std::map<Stream, std::array<Vector, 3>> windows_;
};

int taps_in(const ChainSource& source) {
  int taps = 0;
  for (const Value id : source.instructions) {
    const Instruction& instruction = source.routine.instructions[id];
    if (instruction.action != Action::sum) continue;
    for (const TapCluster& cluster : source.routine.sums[instruction.index])
      taps += static_cast<int>(cluster.weights.size() - std::ranges::count(cluster.weights, kZeroWeight));
  }
  return taps;
}

}  // namespace

VectorCode lower(ChainSource& source, int most_rows) {
  constexpr int kWorkingRegisters = 4;
  constexpr std::size_t kMostNodesARow = 400;  // Past this, more rows would overflow the cache of instructions.
  // A long sum needs eight of its kind under way to keep the multipliers busy.
  const int vectors = most_rows == 1 || taps_in(source) > (source.target.is_wide() ? 30 : 12) ? 2 : 1;
  for (Round round{most_rows, vectors};; round.rows > 1 ? round.rows /= 2 : round.vectors = 1) {
    const Lowering plain(source, round);
    VectorCode code = plain.code();
    const int spare = source.target.registers() - kWorkingRegisters - pressure_of(code, uses_of(code), false);
    const bool is_long = round.vectors == 1 && code.nodes.size() > kMostNodesARow * round.rows;
    if (round.rows * round.vectors > 1 && (spare < 0 || is_long)) continue;
    if (!source.target.is_wide() || round.vectors > 1) return code;
    for (const bool saturated : {true, false}) {
      for (const Stream& stream : plain.sideways()) {
        if (stream.saturated == saturated && 2 * std::ssize(round.carried) < spare) round.carried.insert(stream);
      }
    }
    return round.carried.empty() ? code : Lowering(source, std::move(round)).code();
  }
}

}  // namespace cnum::cpu::jit
