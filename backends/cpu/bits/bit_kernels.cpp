#include "backends/cpu/bits/bit_kernels.h"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/bits/bit_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cnum::cpu::bits::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<Word, kLineWords> kTag;
constexpr Index kLanes = hn::MaxLanes(kTag);
using Vector = hn::Vec<decltype(kTag)>;

// A table over the first kCount operands.
template <int kTable, int kCount = 3>
HWY_INLINE Vector look_up(const Vector* operands) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return Vector{_mm512_ternarylogic_epi32(operands[2].raw, operands[1].raw, operands[0].raw, kTable)};
#else
  if constexpr (kCount == 0) {
    return hn::Set(kTag, kTable != 0 ? ~Word{0} : 0);
  } else {
    constexpr int kHalf = 1 << (kCount - 1);
    constexpr int kAll = (1 << kHalf) - 1;
    constexpr int kOff = kTable & kAll;
    constexpr int kOn = kTable >> kHalf;
    const Vector last = operands[kCount - 1];
    if constexpr (kOff == kOn) return look_up<kOff, kCount - 1>(operands);
    if constexpr (kOn == 0) return hn::AndNot(last, look_up<kOff, kCount - 1>(operands));
    if constexpr (kOn == kAll) return hn::Or(last, look_up<kOff, kCount - 1>(operands));
    const Vector change = (kOff ^ kOn) == kAll ? last : hn::And(last, look_up<kOff ^ kOn, kCount - 1>(operands));
    return kOff == 0 ? change : hn::Xor(change, look_up<kOff, kCount - 1>(operands));
  }
#endif
}

template <int kTable>
void run_gate(const Word* a, const Word* b, const Word* c, Word* out, Word* /*second*/, Index length) {
  for (Index at = 0; at < length; at += kLanes) {
    const Vector operands[]{hn::LoadU(kTag, a + at), hn::LoadU(kTag, b + at), hn::LoadU(kTag, c + at)};
    hn::Store(look_up<kTable>(operands), kTag, out + at);
  }
}

void run_adder(const Word* a, const Word* b, const Word* c, Word* out, Word* second, Index length) {
  for (Index at = 0; at < length; at += kLanes) {
    const Vector operands[]{hn::LoadU(kTag, a + at), hn::LoadU(kTag, b + at), hn::LoadU(kTag, c + at)};
    hn::Store(look_up<0x96>(operands), kTag, out + at);
    hn::Store(look_up<0xE8>(operands), kTag, second + at);
  }
}

// The compiler vectorises these for each target.
template <class Cell>
struct PackingLoops {
  using Bits = hwy::MakeUnsigned<Cell>;

  static Index count(const Cell* cells, Index length, Cell number) {
    Bits found = 0;
    for (Index i = 0; i < length; ++i) found += __builtin_bit_cast(Bits, cells[i]) == __builtin_bit_cast(Bits, number);
    return static_cast<Index>(found);
  }

  static void match(const Cell* HWY_RESTRICT cells, Index width, Cell number, Word* HWY_RESTRICT row, Index words) {
    for (Index i = 0; i < words; ++i) row[i] = 0;
    for (Word bit = 1; width > 0; bit <<= 1, cells += words, width -= words) {
      const Index length = HWY_MIN(words, width);
      for (Index i = 0; i < length; ++i) {
        row[i] |= __builtin_bit_cast(Bits, cells[i]) == __builtin_bit_cast(Bits, number) ? bit : 0;
      }
    }
  }

  static void paint(Cell* HWY_RESTRICT cells, Index width, Cell number, const Word* HWY_RESTRICT row, Index words) {
    for (int bit = 0; width > 0; ++bit, cells += words, width -= words) {
      const Index length = HWY_MIN(words, width);
      for (Index i = 0; i < length; ++i) {
        const Bits mask = Bits{0} - (row[i] >> bit & 1);
        const Bits cell = (__builtin_bit_cast(Bits, cells[i]) & ~mask) | (__builtin_bit_cast(Bits, number) & mask);
        cells[i] = __builtin_bit_cast(Cell, cell);
      }
    }
  }

  static Packing<Cell> all() { return {count, match, paint}; }
};

template <int... kTables>
std::array<BitKernels::Loop, 256> all_gates(std::integer_sequence<int, kTables...> /*tables*/) {
  return {run_gate<kTables>...};
}

void install_bit_kernels(BitKernels& kernels) {
  kernels = {all_gates(std::make_integer_sequence<int, 256>()),
             run_adder,
             {PackingLoops<float>::all(), PackingLoops<double>::all()}};
}

}  // namespace cnum::cpu::bits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cnum::cpu::bits {

HWY_EXPORT(install_bit_kernels);

BitKernels choose_bit_kernels() {
  BitKernels kernels;
  HWY_DYNAMIC_DISPATCH(install_bit_kernels)(kernels);
  return kernels;
}

}  // namespace cnum::cpu::bits
#endif
