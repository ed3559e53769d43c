#include "backends/sim/analogue/execution.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/base/interrupts.h"

namespace cnum::sim::analogue {
namespace {

struct Plane {
  Rect rect;
  Cells cells;

  double at(Index row, Index col) const { return cells[(row - rect.top) * rect.width() + col - rect.left]; }
};

Rect hull_of(const Rect& a, const Rect& b) {
  if (a.empty()) return b;
  return {std::min(a.top, b.top), std::max(a.bottom, b.bottom), std::min(a.left, b.left), std::max(a.right, b.right)};
}

class Execution {
 public:
  Execution(Processor& pe, const Program& program, const Planes& planes)
      : pe_(pe),
        analogue_(pe.machine().specification().analogue.value()),
        program_(program),
        given_(planes),
        values_(program.macros.size()) {}

  std::vector<Cells> run(const Rect& wanted) {
    std::vector<std::size_t> last_readers(values_.size());
    for (const ValueId result : program_.results) {
      values_[result].rect = wanted;
      last_readers[result] = values_.size();
    }
    for (std::size_t id = values_.size(); id-- > 0;) {
      const Macro& macro = program_.macros[id];
      const Rect rect = macro.kind == Macro::Kind::bounded ? given_.image : values_[id].rect;
      for (std::size_t i = 0; const ValueId read : macro.reads()) {
        const Shift shift = i++ < macro.operands.size() ? macro.shift : Shift();
        values_[read].rect = hull_of(values_[read].rect, rect.moved(shift.down, shift.right));
        last_readers[read] = std::max(last_readers[read], id);
      }
    }
    for (std::size_t id = 0; id < values_.size(); ++id) {
      check_interrupt();
      const Macro& macro = program_.macros[id];
      fill(values_[id], [&](Index row, Index col) { return exact(macro, row, col); });
      if (!given_.are_on_host && is_in_analogue_register(macro, values_[id])) disturb(macro, values_[id]);
      if (!given_.are_on_host && analogue_.has_errors()) check_comparison(macro);
      for (const ValueId read : macro.reads()) {
        if (last_readers[read] == id) values_[read] = {};
      }
    }
    check_range(analogue_, largest_, pe_.account);
    std::vector<Cells> results;
    for (const ValueId result : program_.results) {
      Plane plane{wanted};
      fill(plane, [&](Index row, Index col) { return round_to(given_.precision, values_[result].at(row, col)); });
      results.push_back(std::move(plane.cells));
    }
    return results;
  }

 private:
  template <class Cell>
  static void fill(Plane& plane, const Cell& cell) {
    plane.cells.resize(plane.rect.height() * plane.rect.width());
    auto next = plane.cells.begin();
    for (Index row = plane.rect.top; row < plane.rect.bottom; ++row) {
      for (Index col = plane.rect.left; col < plane.rect.right; ++col) *next++ = cell(row, col);
    }
  }

  double exact(const Macro& macro, Index row, Index col) const {
    switch (macro.kind) {
      case Macro::Kind::number:
        return program_.numbers[macro.index];
      case Macro::Kind::input:
      case Macro::Kind::bounded:
        row = resolve(given_.boundary.kind, row, given_.image.height());
        col = resolve(given_.boundary.kind, col, given_.image.width());
        if (row == kOutside || col == kOutside) return round_to(given_.precision, given_.boundary.value);
        if (macro.kind == Macro::Kind::bounded) return values_[macro.operands.front()].at(row, col);
        return round_to(given_.precision, given_.inputs[macro.index][row * given_.image.width() + col]);
      case Macro::Kind::pattern:
      case Macro::Kind::function: {
        if (macro.operands.empty()) return static_cast<double>(macro.opcode == minivm::Opcode::row ? row : col);
        std::array<double, 3> operands{};
        for (std::size_t i = 0; const ValueId read : macro.operands)
          operands[i++] = round_to(given_.precision, values_[read].at(row, col));
        return minivm::apply(macro.opcode, operands[0], operands[1], operands[2]);
      }
      default:
        double sum = 0;
        for (const ValueId read : macro.operands)
          sum += values_[read].at(row + macro.shift.down, col + macro.shift.right);
        for (const ValueId read : macro.subtracted) sum -= values_[read].at(row, col);
        return macro.kind == Macro::Kind::halve ? sum / 2 : sum;
    }
  }

  // An array does not say whether it holds truths. So what is only moved or chosen, and is all 0 or 1, counts as such.
  static bool is_in_analogue_register(const Macro& macro, const Plane& plane) {
    if (macro.kind < Macro::Kind::write) return false;
    const bool may_be_truth =
        macro.is_move() || macro.kind == Macro::Kind::function || macro.kind == Macro::Kind::write;
    return !may_be_truth || !std::ranges::all_of(plane.cells, [](double cell) { return cell == 0 || cell == 1; });
  }

  void check_comparison(const Macro& macro) const {
    const auto is_inexact = [&](ValueId value) {
      return program_.macros[value].kind != Macro::Kind::number &&
             std::ranges::any_of(values_[value].cells, [](double cell) { return cell != std::round(cell); });
    };
    const bool equates = macro.opcode == minivm::Opcode::equal || macro.opcode == minivm::Opcode::not_equal;
    if (equates && macro.kind == Macro::Kind::function && std::ranges::any_of(macro.operands, is_inexact))
      pe_.account.warn("analogue values are hardly ever equal; a margin would fit, as in abs(n - 3) < 0.5");
  }

  // Of a function's cycles, only those of one move touch the value.
  void disturb(const Macro& macro, Plane& plane) {
    for (const double cell : plane.cells) largest_ = std::max(largest_, std::abs(cell));
    if (!analogue_.has_errors()) return;
    const double cycles = macro.kind == Macro::Kind::halve ? analogue_.halve : analogue_.sum;
    const double kept = std::pow(1 - analogue_.loss, cycles);
    const double offset = analogue_.offset * cycles / analogue_.unit;
    const double fixed = analogue_.fixed_noise * cycles / analogue_.unit;
    const double random = analogue_.random_noise * std::sqrt(cycles) / analogue_.unit;
    const std::uint64_t key = pe_.noise.program = split_mix(pe_.noise.program, 0);
    const Grid& grid = pe_.grid();
    Index count = 0;
    fill(plane, [&](Index row, Index col) {
      const Index own = resolve(Boundary::Kind::periodic, row, grid.rows) * grid.cols +
                        resolve(Boundary::Kind::periodic, col, grid.cols);
      const double error = offset + fixed * draw(pe_.noise.chip, own) + random * draw(key, count++);
      return std::clamp(kept * plane.at(row, col) + error, -analogue_.largest_value(), analogue_.largest_value());
    });
  }

  // Normal, and far quicker than normal_at().
  static double draw(std::uint64_t key, Index index) {
    constexpr std::uint64_t kMask = (1 << 24) - 1;
    const std::uint64_t bits = split_mix(key, index);
    return draws::normal(static_cast<double>(bits & kMask), 0.0, static_cast<double>(bits >> 24 & kMask));
  }

  Processor& pe_;
  const Analogue& analogue_;
  const Program& program_;
  const Planes& given_;
  std::vector<Plane> values_;
  double largest_ = 0;
};

}  // namespace

std::vector<Cells> execute(Processor& pe, const Program& program, const Planes& planes, const Rect& wanted) {
  return Execution(pe, program, planes).run(wanted);
}

void check_range(const Analogue& analogue, double largest, Account& account) {
  if (!(largest > analogue.largest_value()) || std::isinf(largest)) return;
  const double fitting = analogue.range / largest * (analogue.has_errors() ? 0.7 : 1);  // With room for the errors.
  const double digit = std::pow(10, std::floor(std::log10(fitting)) - 1);
  const double unit = digit * std::floor(fitting / digit);
  std::string text = fmt::format("values reach {:.3g}, but a register holds {:.3g}; unit={:g} would fit them", largest,
                                 analogue.largest_value(), unit);
  if (analogue.has_errors()) text += fmt::format(", with {:.3g} times the errors", analogue.unit / unit);
  account.warn("range", {text, largest});
}

}  // namespace cnum::sim::analogue
