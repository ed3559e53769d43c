#include "backends/ir/bits/reach.h"

namespace cnum::ir::bits {

std::vector<Span> spans_of(const Circuit& circuit, const Pass& pass, Index per_row, Index per_col) {
  std::vector<Span> spans(circuit.gates().size());
  const auto need = [&](const Wire& wire, Span span) {
    spans[wire.gate].cover(span, wire.down * per_row + wire.right * per_col);
  };
  for (const auto& [plane, wire] : pass) need(wire, {0, 0});
  for (std::size_t id = spans.size(); id-- > 0;) {
    if (spans[id].is_empty()) continue;
    for (const Wire& operand : circuit.gates()[id].operands) need(operand, spans[id]);
  }
  return spans;
}

Reach reach_of(const Circuit& circuit, const Pass& pass) {
  const auto along = [&](Index per_row, Index per_col) {
    const std::vector<Span> spans = spans_of(circuit, pass, per_row, per_col);
    Index reach = 0;
    for (std::size_t id = 0; id < spans.size(); ++id) {
      if (circuit.gates()[id].plane >= 0) reach = std::max({reach, -spans[id].low, spans[id].high});
    }
    return static_cast<int>(reach);
  };
  return {along(1, 0), along(0, 1)};
}

Reach halo_of(const Rule& rule) {
  Reach halo;
  for (const Pass& pass : rule.passes) {
    const Reach own = reach_of(rule.circuit, pass);
    halo = {std::max(halo.rows, own.rows), std::max(halo.cols, own.cols)};
  }
  return halo;
}

}  // namespace cnum::ir::bits
