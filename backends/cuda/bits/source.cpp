#include "backends/cuda/bits/source.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "backends/cuda/device.h"
#include "backends/cuda/jit/prelude.h"
#include "backends/ir/bits/reach.h"

namespace cnum::cuda::bits {
namespace {

using ir::bits::Rule;
using ir::bits::Wire;

// Between the words of a thread's run. It is odd, so that the columns of a run lie in different banks.
constexpr int kRunStride = kTileThreads + 1;

// Writes take_steps() as straight code, in which a gate is computed once for each place at which it is needed.
class CircuitWriter {
 public:
  // Bounds the compiler's time.
  static constexpr int kMostOperations = 3000;

  CircuitWriter(const Rule& rule, int run) : rule_(rule), run_(run) {
    for (const ir::bits::Pass& pass : rule.passes) write(pass, &pass == &rule.passes.back());
  }

  int operations() const { return operations_; }

  std::string text() const {
    std::string text = "CNUM_DEVICE void take_steps(const Tile& tile, int steps) {\n";
    for (const int col : cols_) text += fmt::format("  const Bits* const {} = tile.column({});\n", column(col), col);
    return text + "  CNUM_NO_UNROLL\n  for (; steps > 0; --steps) {\n" + body_ + "  }\n}\n";
  }

 private:
  static std::string column(int col) { return fmt::format("{}{}", col < 0 ? "left" : "right", std::abs(col)); }

  // The next state replaces the present one, once all threads have read that.
  void write(const ir::bits::Pass& pass, bool is_last) {
    if (pass.empty()) return;
    const int first = is_last ? 0 : pass.front().first;
    std::string puts;
    for (int k = 0; k < run_; ++k) {
      for (int plane = first; const auto& written : pass) {
        puts += fmt::format("    tile.put({}, {}, {});\n", plane++, k, value(written.second.shifted(0, k)));
        ++operations_;
      }
    }
    if (is_last) body_ += "    tile.thread.barrier();\n";
    body_ += puts + fmt::format("    tile.share({}, {});\n", first, first + pass.size());
    names_.clear();  // Keeping them for a later pass would take registers.
  }

  std::string value(const Wire& wire) {
    if (wire.is_constant()) return wire == ir::bits::kLow ? "0u" : "~0u";
    if (const auto known = names_.find(wire); known != names_.end()) return known->second;
    if (operations_ > kMostOperations) return {};
    const std::string formula = formula_of(wire);
    const std::string name = fmt::format("w{}", operations_++);
    body_ += fmt::format("    const Bits {} = {};\n", name, formula);
    return names_[wire] = name;
  }

  std::string formula_of(const Wire& wire) {
    const ir::bits::Gate& gate = rule_.circuit.gates()[wire.gate];
    if (gate.plane < 0) {
      std::array<std::string, 3> operands{"0u", "0u", "0u"};
      for (std::size_t i = 0; i < gate.operands.size(); ++i) {
        operands[i] = value(gate.operands[i].shifted(wire.down, wire.right));
      }
      return fmt::format("gate<{}>({}, {}, {})", gate.table, operands[0], operands[1], operands[2]);
    }
    if (const int rows = wire.down & (kCellsPerWord - 1); rows != 0) {
      const std::string upper = value(wire.shifted(-rows, 0));
      return fmt::format("below({}, {}, {})", upper, value(wire.shifted(kCellsPerWord - rows, 0)), rows);
    }
    cols_.insert(wire.right);
    return fmt::format("{}[{} * kPlaneWords + {}]", column(wire.right), gate.plane, wire.down / kCellsPerWord);
  }

  const Rule& rule_;
  int run_;
  int operations_ = 0;
  std::string body_;
  std::set<int> cols_;
  std::map<Wire, std::string> names_;
};

std::string constants_of(const Rule& rule, int run, int pad) {
  using Kind = Boundary::Kind;
  std::uint64_t outside = 0;
  for (int plane = 0; plane < rule.planes() - rule.state_planes; ++plane) {
    outside |= std::uint64_t{rule.outside[plane]} << plane;
  }
  std::string text = fmt::format("constexpr unsigned long long kOutside = {}ull;\n", outside);
  for (const auto& [name, number] : {std::pair{"kThreads", kTileThreads},
                                     {"kRun", run},
                                     {"kStride", kRunStride},
                                     {"kPlaneWords", run * kRunStride},
                                     {"kPad", pad},
                                     {"kStatePlanes", rule.state_planes},
                                     {"kInputPlanes", rule.input_planes()},
                                     {"kHaloRows", halo_of(rule).rows},
                                     {"kFixed", static_cast<int>(Kind::fixed)},
                                     {"kZeroflux", static_cast<int>(Kind::zeroflux)},
                                     {"kNearest", static_cast<int>(Kind::nearest)}}) {
    text += fmt::format("constexpr int {} = {};\n", name, number);
  }
  return text;
}

}  // namespace

std::vector<Source> sources_of(const Rule& rule) {
  constexpr int kLongestRun = 8;
  if (rule.state_planes == 0) return {};
  // The first and the last thread read so many words beyond the planes.
  const auto pad = static_cast<int>(divide_up(halo_of(rule).rows, kCellsPerWord));
  std::vector<Source> sources;
  for (int run = kLongestRun; run > 0; run /= 2) {
    const std::size_t shared_bytes = ((rule.planes() - rule.state_planes) * run * kRunStride + 2 * pad) * sizeof(Bits);
    if (shared_bytes > kMaxSharedBytes) continue;
    const CircuitWriter writer(rule, run);
    if (writer.operations() > CircuitWriter::kMostOperations) continue;
    std::string text = fmt::format("{}{}{}{}{}", prelude(), bit_arguments_text(), constants_of(rule, run, pad),
                                   bit_tile_text(), writer.text());
    sources.push_back(
        {{std::move(text), kTileThreads, shared_bytes}, run, static_cast<double>(writer.operations()) / run});
  }
  return sources;
}

}  // namespace cnum::cuda::bits
