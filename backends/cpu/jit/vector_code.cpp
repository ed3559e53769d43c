#include "backends/cpu/jit/vector_code.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace cnum::cpu::jit {

std::size_t NodeHash::operator()(const Node& node) const {
  constexpr std::size_t kOdd = 0x9E3779B97F4A7C15;
  auto hash = static_cast<std::size_t>(node.op);
  for (const Vector operand : node.inputs()) hash = (hash + operand) * kOdd;
  for (const std::int32_t constant : node.at) hash = (hash + constant) * kOdd;
  return hash ^ (hash >> 32);
}

Vector VectorBuilder::add(const Node& node) {
  const auto [known, is_new] = known_.try_emplace(node, static_cast<Vector>(code.nodes.size()));
  if (is_new) {
    code.nodes.push_back(node);
    ranks_.push_back(known->second);
  }
  return known->second;
}

void VectorBuilder::interleave(Vector first) {
  for (Vector id = first; id < std::ssize(ranks_); ++id) {
    ranks_[id] = first;
    for (const Vector operand : code.nodes[id].inputs()) ranks_[id] = std::max(ranks_[id], ranks_[operand] + 1);
  }
}

VectorCode VectorBuilder::ordered() const {
  std::vector<Vector> order(ranks_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Vector id) { return ranks_[id]; });
  std::vector<Vector> renumbered(order.size());
  VectorCode sorted = code;
  for (Vector place = 0; place < std::ssize(order); ++place) {
    renumbered[order[place]] = place;
    Node& node = sorted.nodes[place] = code.nodes[order[place]];
    for (int i = 0; i < operand_count(node.op); ++i) node.operands[i] = renumbered[node.operands[i]];
  }
  for (VectorCode::Carry& carry : sorted.carries) carry = {renumbered[carry.first], renumbered[carry.next]};
  return sorted;
}

std::int64_t VectorBuilder::bits_of(double value) const {
  return code.target.is_single() ? std::bit_cast<std::int32_t>(static_cast<float>(value))
                                 : std::bit_cast<std::int64_t>(value);
}

Vector VectorBuilder::number(const Number& number) {
  const auto index = static_cast<std::int32_t>(std::ranges::find(table_, number) - table_.begin());
  if (index == std::ssize(table_)) table_.push_back(number);
  return add({.op = Op::number, .at = {index}});
}

std::vector<std::vector<Vector>> uses_of(const VectorCode& code) {
  const auto end = static_cast<Vector>(code.nodes.size());
  std::vector<std::vector<Vector>> uses(end);
  for (const VectorCode::Carry& carry : code.carries) uses[carry.next].push_back(end);
  for (Vector id = end; id-- > 0;) {
    if (uses[id].empty() && code.nodes[id].op != Op::store) continue;
    std::ranges::reverse(uses[id]);
    for (const Vector operand : code.nodes[id].inputs()) uses[operand].push_back(id);
  }
  return uses;
}

int pressure_of(const VectorCode& code, const std::vector<std::vector<Vector>>& uses, bool with_loads) {
  std::vector<int> changes(code.nodes.size() + 1);
  for (Vector id = 0; id < std::ssize(code.nodes); ++id) {
    const Op op = code.nodes[id].op;
    if (uses[id].empty() || op == Op::number || op == Op::carried || (op == Op::load && !with_loads)) continue;
    ++changes[op == Op::load ? uses[id].front() : id];
    --changes[uses[id].back()];
  }
  int most = 0;
  for (int waiting = 0; const int change : changes) most = std::max(most, waiting += change);
  return most;
}

}  // namespace cnum::cpu::jit
