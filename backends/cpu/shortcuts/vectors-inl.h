// What the shortcuts' kernels share. Highway includes it once for each instruction set, and the guard allows that.
#if defined(CNUM_SHORTCUT_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef CNUM_SHORTCUT_VECTORS
#undef CNUM_SHORTCUT_VECTORS
#else
#define CNUM_SHORTCUT_VECTORS
#endif

#include <hwy/highway.h>

#include "backends/cpu/geometry.h"

// Arrays of vectors stay in registers only if the loops over them are unrolled.
#define CNUM_UNROLLED _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace cnum::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Cell>
using CellTag = hn::CappedTag<Cell, kMaxVectorBytes / sizeof(Cell)>;

// A NaN gives any value.
template <class Vector>
HWY_INLINE Vector sat(Vector x) {
  const hn::DFromV<Vector> tag;
  return hn::Min(hn::Max(x, hn::Set(tag, -1)), hn::Set(tag, 1));
}

// In this form a cell at its goal stays exactly there, and a step of 1 lands exactly on it.
template <class Vector>
HWY_INLINE Vector relaxed(Vector x, Vector goal, Vector decay) {
  return hn::MulAdd(decay, hn::Sub(x, goal), goal);
}

}  // namespace cnum::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
