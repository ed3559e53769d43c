// What the kernels share. Highway includes it once for each instruction set, and the guard allows that.
#if defined(CNUM_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef CNUM_VECTORS
#undef CNUM_VECTORS
#else
#define CNUM_VECTORS
#endif

#include <hwy/highway.h>

#include "backends/cpu/kernels.h"

// Arrays of vectors stay in registers only if the loops over them are unrolled.
#define CNUM_UNROLLED _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace cnum::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Cell>
using CellTag = hn::CappedTag<Cell, kMaxVectorBytes / sizeof(Cell)>;

// Clamps to [-1, 1]. A NaN gives any number.
template <class Vector>
HWY_INLINE Vector sat(Vector x) {
  using Tag = hn::DFromV<Vector>;
  constexpr bool kSingle = sizeof(hn::TFromD<Tag>) == 4;
  const Vector one = hn::Set(Tag(), 1);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  constexpr int kSmallerMagnitudeWithFirstSign = 2;
  if constexpr (kSingle) {
    return {_mm512_range_ps(x.raw, one.raw, kSmallerMagnitudeWithFirstSign)};
  } else {
    return {_mm512_range_pd(x.raw, one.raw, kSmallerMagnitudeWithFirstSign)};
  }
#else
  if constexpr (kSingle) {
    // Integer units are idle while the multipliers are full. On a float's bits, the signed minimum caps positive
    // numbers and the unsigned minimum caps negative ones.
    const hn::RebindToSigned<Tag> as_signed;
    const hn::RebindToUnsigned<Tag> as_unsigned;
    const auto capped = hn::Min(hn::BitCast(as_signed, x), hn::BitCast(as_signed, one));
    return hn::BitCast(Tag(), hn::Min(hn::BitCast(as_unsigned, capped), hn::BitCast(as_unsigned, hn::Set(Tag(), -1))));
  } else {
    return hn::Min(hn::Max(x, hn::Set(Tag(), -1)), one);
  }
#endif
}

// Keeps a loaded vector in its register. GCC would load it again for each use.
template <class Vector>
HWY_INLINE Vector loaded_once(Vector value) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !HWY_COMPILER_CLANG
  asm("" : "+v"(value.raw));
#endif
  return value;
}

// The starts of a view's first rows. They are hidden from GCC, which would otherwise keep the offset of each load in a
// register of its own, and run out of them.
template <std::size_t kCount, class Cell>
HWY_INLINE std::array<Cell*, kCount> rows_of(View<Cell> cells) {
  std::array<Cell*, kCount> rows;
  CNUM_UNROLLED for (Cell*& row : rows) {
    asm("" : "+r"(cells.origin));
    row = cells.origin;
    cells.origin += cells.pitch;
  }
  return rows;
}

// In this form a cell at its goal stays exactly there, and a step of 1 lands exactly on it.
template <class Vector>
HWY_INLINE Vector relaxed(Vector x, Vector goal, Vector decay) {
  return hn::MulAdd(decay, hn::Sub(x, goal), goal);
}

// |x'| = |goal - x|, or 0 where the cell is at rest and `holds`.
template <class Vector>
HWY_INLINE Vector speed_of(Vector x, Vector goal, bool holds) {
  const Vector speed = hn::Abs(hn::Sub(goal, x));
  return holds ? hn::IfThenZeroElse(hn::Eq(sat(goal), sat(x)), speed) : speed;
}

// The cells that a chain works on at one time, as a link sees them.
template <class Cell>
struct Group {
  using Vector = hn::Vec<CellTag<Cell>>;
  // The group's corner, its rows that are real, and its vectors.
  using Code = void (*)(const Link<Cell>*, Index, Index, Index, Vector, Vector, Vector, Vector, Vector, Vector, Vector,
                        Vector);

  static constexpr CellTag<Cell> kTag{};
  static constexpr Index kLanes = hn::MaxLanes(kTag);
  static constexpr Index kVectors = kGroupRows * kGroupVectors;

  // The code of the link that calls kWork(group).
  template <auto kWork>
  static typename Link<Cell>::Code code() {
    const Code function = pass_on<kWork>;
    return reinterpret_cast<typename Link<Cell>::Code>(function);
  }

  // Starts at the group's corner.
  HWY_INLINE View<Cell> operand(int index) const {
    const auto& [cells, moves] = link.operands[index];
    return {cells.origin + ((row * cells.pitch + col) & moves), cells.pitch};
  }
  static HWY_INLINE Cell* place(View<Cell> cells, Index i) {
    return cells.row(i / kGroupVectors) + i % kGroupVectors * kLanes;
  }

  const Link<Cell>& link;
  Index row;
  Index col;
  Index rows;
  Vector vectors[kVectors];

 private:
  // The last call compiles to a jump.
  template <auto kWork>
  static void pass_on(const Link<Cell>* link, Index row, Index col, Index rows, Vector a, Vector b, Vector c, Vector d,
                      Vector e, Vector f, Vector g, Vector h) {
    Group group{*link, row, col, rows, {a, b, c, d, e, f, g, h}};
    kWork(group);
    const Vector* v = group.vectors;
    reinterpret_cast<Code>(link[1].code)(link + 1, row, col, rows, v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]);
  }
};

}  // namespace cnum::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
