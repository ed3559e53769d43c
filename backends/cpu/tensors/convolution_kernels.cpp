#include "backends/cpu/tensors/convolution_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/tensors/convolution_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include <hwy/contrib/math/math-inl.h>

#include "backends/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cnum::cpu::HWY_NAMESPACE {

template <class Cell>
struct ConvolutionLoops {
  static constexpr CellTag<Cell> kTag{};
  using Vector = hn::Vec<CellTag<Cell>>;
  static constexpr Index kLanes = hn::MaxLanes(kTag);
  // Three vectors of sums for each nearly fill the registers: 32 with AVX-512, and otherwise 16.
  static constexpr Index kBlockOutputs = sizeof(Vector) == kMaxVectorBytes ? kMaxBlockOutputs : kMaxBlockOutputs / 2;

  template <Index kOutputs, Index kVectors>
  static HWY_INLINE void add_tap(const Cell* cells, const Cell* weights, Vector (&totals)[kOutputs * kVectors]) {
    constexpr bool kKeepsCells = kVectors <= kOutputs;  // The fewer of the two stay in registers.
    constexpr Index kFewer = std::min(kVectors, kOutputs);
    Vector kept[kFewer];
    CNUM_UNROLLED for (Index i = 0; i < kFewer; ++i) {
      kept[i] = kKeepsCells ? loaded_once(hn::LoadU(kTag, cells + i * kLanes)) : hn::Set(kTag, weights[i]);
    }
    CNUM_UNROLLED for (Index k = 0; k < kOutputs + kVectors - kFewer; ++k) {
      const Vector passing = kKeepsCells ? hn::Set(kTag, weights[k]) : loaded_once(hn::LoadU(kTag, cells + k * kLanes));
      CNUM_UNROLLED for (Index i = 0; i < kFewer; ++i) {
        Vector& total = totals[kKeepsCells ? k * kVectors + i : i * kVectors + k];
        total = hn::MulAdd(passing, kept[i], total);
      }
    }
  }

  template <Index kOutputs, Index kVectors>
  static HWY_NOINLINE void add_vectors(const Connections<Cell>& connections, View<const Cell> staged,
                                       std::span<const Index> taps, const Cell* bias, View<Cell> sums) {
    const Index* outputs = connections.outputs.data();
    const auto place = [&](Index i) { return sums.row(outputs[i / kVectors]) + i % kVectors * kLanes; };
    Vector totals[kOutputs * kVectors];
    if (bias != nullptr) {
      CNUM_UNROLLED for (Index i = 0; i < kOutputs * kVectors; ++i) totals[i] =
          hn::Set(kTag, bias[outputs[i / kVectors]]);
    } else {
      CNUM_UNROLLED for (Index i = 0; i < kOutputs * kVectors; ++i) totals[i] = hn::LoadU(kTag, place(i));
    }
    const Cell* weights = connections.weights.data();
    for (const Index input : connections.inputs) {
      const Cell* cells = staged.row(input);
      for (const Index tap : taps) {
        add_tap<kOutputs, kVectors>(cells + tap, weights, totals);
        weights += kOutputs;
      }
    }
    CNUM_UNROLLED for (Index i = 0; i < kOutputs * kVectors; ++i) hn::StoreU(totals[i], kTag, place(i));
  }

  template <Index kOutputs = kBlockOutputs>
  static void add(const Connections<Cell>& connections, View<const Cell> staged, std::span<const Index> taps,
                  Index count, const Cell* bias, View<Cell> sums) {
    if constexpr (kOutputs > 1) {
      if (std::ssize(connections.outputs) < kOutputs)
        return add<kOutputs - 1>(connections, staged, taps, count, bias, sums);
    }
    constexpr Index kVectors = 2 * kOutputs <= kBlockOutputs ? 6 : 3;
    Index at = 0;
    for (; at + (kVectors - 1) * kLanes < count; at += kVectors * kLanes) {
      add_vectors<kOutputs, kVectors>(connections, staged.moved(0, at), taps, bias, sums.moved(0, at));
    }
    for (; at < count; at += kLanes) {
      add_vectors<kOutputs, 1>(connections, staged.moved(0, at), taps, bias, sums.moved(0, at));
    }
  }

  using Rows = std::span<const Cell* const>;

  // The last row of each kind stands in for any past it.
  template <Index kSeeds, Index kLines>
  static HWY_NOINLINE void correlate_block(Rows seeds, Rows lines, const RowsInPairs& rows, View<double> totals) {
    const Cell* seed[kSeeds];
    const Cell* line[kLines];
    Vector sums[kSeeds * kLines];
    CNUM_UNROLLED for (Index i = 0; i < kSeeds; ++i) seed[i] = seeds[std::min(i, std::ssize(seeds) - 1)];
    CNUM_UNROLLED for (Index j = 0; j < kLines; ++j) line[j] = lines[std::min(j, std::ssize(lines) - 1)];
    CNUM_UNROLLED for (Vector& sum : sums) sum = hn::Zero(kTag);
    for (Index row = 0; row < rows.height; ++row) {
      Index seed_at = row * rows.seed_pitch;
      for (Index at = row * rows.line_pitch, end = at + rows.width; at < end; at += kLanes, seed_at += kLanes) {
        Vector kept[kSeeds];
        CNUM_UNROLLED for (Index i = 0; i < kSeeds; ++i) kept[i] = loaded_once(hn::LoadU(kTag, seed[i] + seed_at));
        CNUM_UNROLLED for (Index j = 0; j < kLines; ++j) {
          const Vector passing = loaded_once(hn::LoadU(kTag, line[j] + at));
          CNUM_UNROLLED for (Index i = 0; i < kSeeds; ++i) sums[i * kLines + j] =
              hn::MulAdd(passing, kept[i], sums[i * kLines + j]);
        }
      }
    }
    CNUM_UNROLLED for (Index i = 0; i < kSeeds * kLines; ++i) {
      if (i / kLines < std::ssize(seeds) && i % kLines < std::ssize(lines))
        totals.row(i / kLines)[i % kLines] += hn::GetLane(hn::SumOfLanes(kTag, sums[i]));
    }
  }

  template <Index kSeeds, Index kLines>
  static void correlate_by(Rows seeds, Rows lines, const RowsInPairs& rows, double* totals) {
    const View<double> all{totals, std::ssize(lines)};
    const Index down = divide_up(std::ssize(seeds), kSeeds);
    const Index across = divide_up(std::ssize(lines), kLines);
    // The fewer rows are read again and again, and stay in the cache.
    const bool seeds_stay = seeds.size() < lines.size();
    for (Index block = 0; block < down * across; ++block) {
      const Index i = kSeeds * (seeds_stay ? block % down : block / across);
      const Index j = kLines * (seeds_stay ? block / down : block % across);
      correlate_block<kSeeds, kLines>(seeds.subspan(i), lines.subspan(j), rows, all.moved(i, j));
    }
  }

  static void correlate(Rows seeds, Rows lines, const RowsInPairs& rows, double* totals) {
    if (seeds.size() < 3) return correlate_by<1, 9>(seeds, lines, rows, totals);
    correlate_by<kBlockOutputs == kMaxBlockOutputs ? 4 : 3, 4>(seeds, lines, rows, totals);
  }

  template <Activation kActivation>
  static HWY_INLINE Vector activated(Vector sum) {
    const Vector one = hn::Set(kTag, 1);
    if constexpr (kActivation == Activation::none) return sum;
    if constexpr (kActivation == Activation::relu) return hn::IfThenZeroElse(hn::Lt(sum, hn::Zero(kTag)), sum);
    const Vector far = hn::Set(kTag, sizeof(Cell) == 4 ? 88 : 706);  // Exp() is right up to here.
    const Vector near = hn::Min(hn::Max(sum, hn::Neg(far)), far);
    if constexpr (kActivation == Activation::tanh) return hn::IfThenElse(hn::IsNaN(sum), sum, hn::Tanh(kTag, near));
    return hn::IfThenElse(hn::IsNaN(sum), sum, hn::Div(one, hn::Add(one, hn::Exp(kTag, hn::Neg(near)))));
  }

  template <Activation kActivation>
  static void activate_as(View<const Cell> sums, Index height, Index width, View<Cell> out) {
    for (Index row = 0; row < height; ++row) {
      for (Index at = 0; at < width; at += kLanes) {
        const Index start = std::max<Index>(0, std::min(at, width - kLanes));  // The last vector may overlap.
        const Vector result = activated<kActivation>(hn::LoadU(kTag, sums.row(row) + start));
        if (HWY_LIKELY(width >= kLanes)) {
          hn::StoreU(result, kTag, out.row(row) + start);
        } else {
          Cell lanes[kLanes];
          hn::StoreU(result, kTag, lanes);
          std::copy_n(lanes, width, out.row(row));
        }
      }
    }
  }

  static void activate(Activation activation, View<const Cell> sums, Index height, Index width, View<Cell> out) {
    if (activation == Activation::sigmoid) return activate_as<Activation::sigmoid>(sums, height, width, out);
    if (activation == Activation::tanh) return activate_as<Activation::tanh>(sums, height, width, out);
    if (activation == Activation::relu) return activate_as<Activation::relu>(sums, height, width, out);
    activate_as<Activation::none>(sums, height, width, out);
  }

  static ConvolutionKernels<Cell> kernels() { return {kLanes, kBlockOutputs, add<>, correlate, activate}; }
};

void install_convolution_kernels(ConvolutionKernelTables& tables) {
  tables = {ConvolutionLoops<float>::kernels(), ConvolutionLoops<double>::kernels()};
}

}  // namespace cnum::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cnum::cpu {

HWY_EXPORT(install_convolution_kernels);
ConvolutionKernelTables choose_convolution_kernels() {
  ConvolutionKernelTables tables;
  HWY_DYNAMIC_DISPATCH(install_convolution_kernels)(tables);
  return tables;
}

}  // namespace cnum::cpu
#endif
