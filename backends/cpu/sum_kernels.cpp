// The loops that run chains, and the links that move and weigh cells.
#include "backends/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/sum_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "backends/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cnum::cpu::HWY_NAMESPACE {

template <class Cell>
struct Sums {
  using Cells = Group<Cell>;
  using Vector = typename Cells::Vector;
  using Code = typename Link<Cell>::Code;

  static constexpr CellTag<Cell> kTag{};
  static constexpr Index kLanes = Cells::kLanes;

  static HWY_INLINE void fetch(const Cell* cells) { __builtin_prefetch(cells, 0, 2); }  // To the second-level cache.

  static void run(const Link<Cell>* chain, const Rect& area, const Cell* upcoming) {
    const auto first = reinterpret_cast<typename Cells::Code>(chain->code);
    const auto [top, bottom, left, right] = area;
    for (Index row = top; row < bottom; row += kGroupRows) {
      for (Index col = left; col < right; col += kGroupVectors * kLanes) {
        if (upcoming != nullptr) {
          CNUM_UNROLLED for (Index i = 0; i < kGroupVectors; ++i) fetch(upcoming + (col - left) + i * kLanes);
        }
        const Vector none = hn::Undefined(kTag);
        first(chain, row, col, bottom - row, none, none, none, none, none, none, none, none);
      }
    }
  }

  static void stop(const Link<Cell>*, Index, Index, Index, Vector, Vector, Vector, Vector, Vector, Vector, Vector,
                   Vector) {}

  static HWY_INLINE void load(Cells& group) {
    const View<Cell> from = group.operand(0);
    Vector loaded[Cells::kVectors];  // Loaded straight into the group, they also go to the stack under GCC 12.
    CNUM_UNROLLED for (Index i = 0; i < Cells::kVectors; ++i) loaded[i] = hn::LoadU(kTag, Cells::place(from, i));
    CNUM_UNROLLED for (Index i = 0; i < Cells::kVectors; ++i) group.vectors[i] = loaded[i];
  }

  static HWY_INLINE void store(Cells& group) {
    const View<Cell> to = group.operand(0);
    CNUM_UNROLLED for (Index i = 0; i < Cells::kVectors; ++i) {
      if (HWY_UNLIKELY(i > 0 && i == group.rows * kGroupVectors)) return;
      hn::StoreU(group.vectors[i], kTag, Cells::place(to, i));
    }
  }

  static HWY_INLINE void fill(Cells& group) {
    CNUM_UNROLLED for (Vector& vector : group.vectors) vector = hn::Set(kTag, group.link.weights[0]);
  }

  static HWY_INLINE void scale_onto(Cells& group) {
    const View<Cell> addend = group.operand(0);
    const Vector weight = hn::Set(kTag, group.link.weights[0]);
    CNUM_UNROLLED for (Index i = 0; i < Cells::kVectors; ++i) {
      group.vectors[i] = hn::MulAdd(group.vectors[i], weight, hn::LoadU(kTag, Cells::place(addend, i)));
    }
  }

  template <bool kSaturated>
  static HWY_INLINE Vector read(const Cell* cells) {
    if constexpr (kSaturated) return sat(hn::LoadU(kTag, cells));
    return loaded_once(hn::LoadU(kTag, cells));
  }

  // Adds a column of taps to kGroupRows rows of sums. Each vector is loaded once, for all the sums that weigh it.
  template <int kTaps, bool kSaturated, bool kTwins = false, Index kCount>
  static HWY_INLINE void add_column(Vector (&sums)[kCount], Cell* const* rows, Index col, const Vector* weights,
                                    Index twin = 0) {
    constexpr Index kAcross = kCount / kGroupRows;
    CNUM_UNROLLED for (Index row = 0; row < kGroupRows + kTaps - 1; ++row) {
      CNUM_UNROLLED for (Index i = 0; i < kAcross; ++i) {
        const Cell* cells = rows[row] + (col + i * kLanes);
        Vector value = read<kSaturated>(cells);
        if constexpr (kTwins) value = hn::Add(value, read<kSaturated>(cells + twin));
        CNUM_UNROLLED for (int tap = 0; tap < kTaps; ++tap) {
          if (row < tap || row - tap >= kGroupRows) continue;
          Vector& sum = sums[(row - tap) * kAcross + i];
          sum = hn::MulAdd(value, weights[tap], sum);
        }
      }
    }
  }

  template <Pattern kPattern, bool kSaturated, Index kCount>
  static HWY_INLINE void add_window(Vector (&sums)[kCount], Cell* const* rows, const Vector (&weights)[9]) {
    CNUM_UNROLLED for (const Index col : {1, 0, 2}) {
      if (kPattern == Pattern::cross && col != 1) {
        add_column<1, kSaturated>(sums, rows + 1, col, weights + 3 * col + 1);
      } else {
        add_column<3, kSaturated>(sums, rows, col, weights + 3 * col);
      }
    }
  }

  template <int kCount>
  static HWY_INLINE void spread(const Link<Cell>& link, Vector (&weights)[kCount]) {
    CNUM_UNROLLED for (int i = 0; i < kCount; ++i) weights[i] = hn::Set(kTag, link.weights[i]);
  }

  template <int kTaps, bool kSaturated, bool kTwins>
  static HWY_INLINE void weigh_column(Cells& group) {
    Vector weights[kTaps];
    spread(group.link, weights);
    add_column<kTaps, kSaturated, kTwins>(group.vectors, rows_of<kGroupRows + kTaps - 1>(group.operand(0)).data(), 0,
                                          weights, group.link.twin);
  }

  template <Pattern kPattern, bool kSaturated>
  static HWY_INLINE void weigh_window(Cells& group) {
    Vector weights[9];
    spread(group.link, weights);
    add_window<kPattern, kSaturated>(group.vectors, rows_of<kGroupRows + 2>(group.operand(0)).data(), weights);
  }

  template <bool kSaturated, int kMostRows = kMaxColumnTaps>
  static Code weigher(Pattern pattern, int rows) {
    if constexpr (kMostRows > 1) {
      if (rows < kMostRows) return weigher<kSaturated, kMostRows - 1>(pattern, rows);
    }
    if (pattern == Pattern::column) return Cells::template code<weigh_column<kMostRows, kSaturated, false>>();
    if (pattern == Pattern::twins) return Cells::template code<weigh_column<kMostRows, kSaturated, true>>();
    if (pattern == Pattern::cross) return Cells::template code<weigh_window<Pattern::cross, kSaturated>>();
    return Cells::template code<weigh_window<Pattern::square, kSaturated>>();
  }

  static void install(Kernels<Cell>& kernels) {
    kernels.lanes = kLanes;
    kernels.run = run;
#if HWY_ARCH_X86_64
    kernels.generates_code = HWY_TARGET <= HWY_AVX2;
#endif
    kernels.load = Cells::template code<load>();
    kernels.store = Cells::template code<store>();
    kernels.stop = reinterpret_cast<Code>(stop);
    kernels.fill = Cells::template code<fill>();
    kernels.scale_onto = Cells::template code<scale_onto>();
    kernels.weigh = [](Pattern pattern, int rows, bool saturated) {
      return saturated ? weigher<true>(pattern, rows) : weigher<false>(pattern, rows);
    };
  }
};

void install_sum_kernels(KernelTables& tables) {
  Sums<float>::install(std::get<Kernels<float>>(tables));
  Sums<double>::install(std::get<Kernels<double>>(tables));
}

}  // namespace cnum::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cnum::cpu {

HWY_EXPORT(install_sum_kernels);
void choose_sum_kernels(KernelTables& tables) { HWY_DYNAMIC_DISPATCH(install_sum_kernels)(tables); }

}  // namespace cnum::cpu
#endif
