// Several Euler steps of a 3 x 3 or 5 x 5 gene in one launch. A block steps a tile and the halo that those steps
// reach. Each thread keeps the states and drives of a patch of cells in registers throughout.
#pragma once

#include "backends/cuda/kernels/cells.h"
#include "backends/cuda/kernels/gene.h"
#include "backends/cuda/kernels/shared_tile.h"

namespace CNUM_KERNELS {

template <class Real, int kRadius, int kRows, int kCols>
class Patch {
 public:
  CNUM_DEVICE Patch(const TileArguments& call, const Thread& thread)
      : call_(call),
        thread_(thread),
        channel_(thread.block() / call.cols.tiles / call.rows.tiles),
        rows_(call.rows, thread.block() / call.cols.tiles % call.rows.tiles, TileLayout::kHeight),
        cols_(call.cols, thread.block() % call.cols.tiles, kWarp * kCols),
        top_(thread.index() / kWarp * kRows),
        left_(thread.index() % kWarp * kCols),
        shared_(thread, top_) {}

  CNUM_DEVICE void run() {
    const GeneArguments& gene = call_.gene;
    live_ = evolving_ = cells_in(rows_.live, cols_.live);
    if (gene.mask.cells != nullptr) {
      load(gene.mask, x_);
      evolving_ &= cells_where([](Real mask) { return mask > 0; });
    }
    load(gene.state, x_);
    load(gene.drive, drive_);
    const bool clear_of_edge = call_.rows.halo > 0 && rows_.live.size() == TileLayout::kHeight && call_.cols.halo > 0 &&
                               cols_.live.size() == kWarp * kCols;
    if (clear_of_edge && gene.mask.cells == nullptr) {
      evolve<true>();
    } else {
      shared_.plan_halo(gene.image.boundary, rows_.live, cols_.live, thread_);
      evolve<false>();
    }
    store();
  }

 private:
  using Row = Pack<Real, kCols>;
  using CellSet = std::uint32_t;
  static_assert(kRows * kCols <= 32, "a CellSet has a bit for each cell");

  CNUM_DEVICE static CellSet cell(int row, int col) { return CellSet{1} << (row * kCols + col); }

  template <class Visit>
  CNUM_DEVICE static void for_each_cell(Visit visit) {
    CNUM_UNROLL
    for (int row = 0; row < kRows; ++row) {
      CNUM_UNROLL
      for (int col = 0; col < kCols; ++col) visit(row, col);
    }
  }

  CNUM_DEVICE CellSet cells_in(const Span& rows, const Span& cols) const {
    CellSet in_a_row = 0;
    CNUM_UNROLL
    for (int col = 0; col < kCols; ++col) in_a_row |= cols.holds(left_ + col) ? cell(0, col) : 0;
    CellSet set = 0;
    CNUM_UNROLL
    for (int row = 0; row < kRows; ++row) set |= rows.holds(top_ + row) ? in_a_row << (row * kCols) : 0;
    return set;
  }

  template <class Test>
  CNUM_DEVICE CellSet cells_where(Test test) const {
    CellSet set = 0;
    for_each_cell([&](int row, int col) { set |= test(x_[row].at[col]) ? cell(row, col) : 0; });
    return set;
  }

  // Tiles start at multiples of kCols. If rows do too, a Row is aligned, and wholly inside the image or outside it.
  CNUM_DEVICE bool moves_whole_rows() const { return call_.cols.size % kCols == 0; }

  CNUM_DEVICE void load(const Operand& operand, Row (&rows)[kRows]) const {
    if (operand.cells == nullptr) {
      for_each_cell([&](int row, int col) { rows[row].at[col] = operand.value.as<Real>(); });
      return;
    }
    const Real* channel = static_cast<const Real*>(operand.cells) + channel_ * operand.channel_pitch;
    const auto line = [&](int row) { return channel + Index{rows_.source(top_ + row, 1)} * call_.cols.size; };
    if (moves_whole_rows()) {
      CNUM_UNROLL
      for (int row = 0; row < kRows; ++row) {
        rows[row] = *reinterpret_cast<const Row*>(line(row) + cols_.source(left_, kCols));
      }
    } else {
      for_each_cell([&](int row, int col) { rows[row].at[col] = line(row)[cols_.source(left_ + col, 1)]; });
    }
  }

  template <class Value>
  CNUM_DEVICE void store(void* result, CellSet core, Value value) const {
    if (result == nullptr) return;
    Real* channel = channel_of<Real>(result, call_.gene.image, channel_);
    const Index corner = Index{rows_.origin + top_} * call_.cols.size + cols_.origin + left_;
    CNUM_UNROLL
    for (int row = 0; row < kRows; ++row) {
      const Index first = corner + Index{row} * call_.cols.size;
      Row values;
      CNUM_UNROLL
      for (int col = 0; col < kCols; ++col) values.at[col] = value(x_[row].at[col]);
      if (moves_whole_rows()) {
        if ((core & cell(row, 0)) != 0) *reinterpret_cast<Row*>(channel + first) = values;
      } else {
        CNUM_UNROLL
        for (int col = 0; col < kCols; ++col) {
          if ((core & cell(row, col)) != 0) channel[first + col] = values.at[col];
        }
      }
    }
  }

  CNUM_DEVICE void store() const {
    const GeneArguments& gene = call_.gene;
    const CellSet core = cells_in(rows_.core, cols_.core);
    store(gene.next_state, core, [](Real x) { return x; });
    store(gene.output, core, [](Real x) { return saturated(x); });
    if (gene.status.finite && (core & cells_where([](Real x) { return !std::isfinite(x); })) != 0) {
      gene.status.flags->diverged = gene.status.epoch;
    }
  }

  // In a plain tile every cell is live and evolves, and only the patches' borders go through shared memory.
  template <bool kPlain>
  CNUM_DEVICE void publish() const {
    if (kPlain || live_ != 0) {
      for_each_cell([&](int row, int col) {
        const auto on_edge = [](int place, int side) { return place < kRadius || place >= side - kRadius; };
        const bool on_border = on_edge(row, kRows) || on_edge(col, kCols);
        if (on_border || !kPlain) shared_.near(row, col) = saturated(x_[row].at[col]);
      });
    }
    thread_.barrier();
    if constexpr (!kPlain) {
      shared_.fill_halo(call_.gene.image, thread_);
      thread_.barrier();
    }
  }

  // Calls take(row, col, x, rate) for each cell. Outputs are met a row at a time and added to every rate that they
  // reach, so few are in registers at once, and `take` may change x: its output has been used by then.
  template <bool kPlain, class Take>
  CNUM_DEVICE void sum_rates(Take take) {
    constexpr int kMiddle = TileArguments::kMaxRadius;
    Row rates[kRows];
    CNUM_UNROLL
    for (int row = -kRadius; row < kRows + kRadius; ++row) {
      Real y[kCols + 2 * kRadius];
      CNUM_UNROLL
      for (int col = -kRadius; col < kCols + kRadius; ++col) {
        const bool own = kPlain && row >= 0 && row < kRows && col >= 0 && col < kCols;
        y[col + kRadius] = own ? saturated(x_[row].at[col]) : shared_.near(row, col);
      }
      CNUM_UNROLL
      for (int down = -kRadius; down <= kRadius; ++down) {
        const int target = row - down;
        if (target < 0 || target >= kRows) continue;
        CNUM_UNROLL
        for (int col = 0; col < kCols; ++col) {
          Real rate = down == -kRadius ? drive_[target].at[col] - x_[target].at[col] : rates[target].at[col];
          CNUM_UNROLL
          for (int right = -kRadius; right <= kRadius; ++right) {
            rate = std::fma(call_.feedback[kMiddle + down][kMiddle + right].as<Real>(), y[col + kRadius + right], rate);
          }
          rates[target].at[col] = rate;
          if (down == kRadius) take(target, col, x_[target].at[col], rate);
        }
      }
    }
  }

  template <bool kPlain, class Take>
  CNUM_DEVICE void with_rates(Take take) {
    publish<kPlain>();
    if (kPlain || evolving_ != 0) sum_rates<kPlain>(take);
    thread_.barrier();
  }

  // Whether no output can change that could reach the core during this launch. Most tiles that are awake fail the
  // first test, which needs no rates.
  template <bool kPlain>
  CNUM_DEVICE bool is_asleep() {
    const CellSet judged = evolving_ & cells_in(rows_.informed(kRadius), cols_.informed(kRadius));
    if (!thread_.all((judged & cells_where([](Real x) { return std::abs(x) < 1; })) == 0)) return false;
    CellSet loose = 0;
    with_rates<kPlain>([&](int row, int col, Real x, Real rate) { loose |= is_held(x, rate) ? 0 : cell(row, col); });
    return thread_.all((judged & loose) == 0);
  }

  template <bool kPlain>
  CNUM_DEVICE void evolve() {
    constexpr int kCostOfSleep = 2;  // In steps: the test, and the leap.
    const GeneArguments& gene = call_.gene;
    const bool asleep = gene.holds && call_.steps > kCostOfSleep && is_asleep<kPlain>();
    const Real h = asleep ? call_.leap.as<Real>() : call_.step.as<Real>();
    for (int steps = asleep ? 1 : call_.steps; steps > 0; --steps) {
      with_rates<kPlain>([&](int row, int col, Real& x, Real rate) {
        if (kPlain || (evolving_ & cell(row, col)) != 0) x = std::fma(h, rate, x);
      });
    }
    if (!gene.status.speed) return;
    const CellSet measured = evolving_ & cells_in(rows_.core_in(gene.status.rows), cols_.core_in(gene.status.cols));
    Real speed = 0;
    with_rates<kPlain>([&](int row, int col, Real x, Real rate) {
      if ((measured & cell(row, col)) != 0) speed = faster(gene, speed, x, rate);
    });
    report_speed(gene, speed);
  }

  const TileArguments& call_;
  const Thread& thread_;
  Index channel_;
  Extent rows_;
  Extent cols_;
  int top_;  // Of the patch, in the tile.
  int left_;
  SharedTile<Real, kRadius, kCols> shared_;
  CellSet live_ = 0;
  CellSet evolving_ = 0;
  Row x_[kRows];
  Row drive_[kRows];
};

template <class Real, int kRadius, bool kWide>
CNUM_DEVICE void run(const Steps<Real, kRadius, kWide>& call, const Thread& thread) {
  constexpr TileLayout kLayout = kWide ? kWideTile : kSquareTile;
  Patch<Real, kRadius, kLayout.rows, kLayout.cols>(call, thread).run();
}

}  // namespace CNUM_KERNELS
