#include "backends/cpu/shortcuts/uncoupled_kernel.h"

#include "backends/cpu/shortcuts/relaxation.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/shortcuts/uncoupled_kernel.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "backends/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cnum::cpu::HWY_NAMESPACE {

// A few vectors of one row, enough to hide the latency of a step. Cells that do not evolve, because of the mask or the
// row's end, get x = w = 0, where they rest.
template <class Cell>
class CellGroup {
 public:
  using Job = UncoupledJob<Cell>;
  using Vector = hn::Vec<CellTag<Cell>>;
  using Mask = hn::Mask<CellTag<Cell>>;

  static constexpr CellTag<Cell> kTag{};
  static constexpr Index kLanes = hn::MaxLanes(kTag);
  static constexpr Index kVectors = 4;
  static constexpr Index kCells = kVectors * kLanes;

  static Findings run(const Job& given, Index height, Index width) {
    const Job job = given;  // A copy, which no store can be thought to change.
    Vector drive_check = hn::Zero(kTag);
    Vector state_check = hn::Zero(kTag);
    Vector fastest = hn::Zero(kTag);
    bool jumped = false;
    for (Index row = 0; row < height; ++row) {
      for (Index col = 0; col < width; col += kCells) {
        CellGroup group(job, row, col, width);
        drive_check = checked(drive_check, group.w_);
        state_check = checked(state_check, group.x_);
        if (job.gain && group.jump(job)) {
          jumped = true;
        } else {
          group.take_steps(job);
          state_check = checked(state_check, group.x_);
        }
        if (job.enough) {
          fastest = group.faster(job, fastest);
          if (!hn::AllTrue(kTag, hn::Lt(fastest, hn::Set(kTag, *job.enough)))) return {.speed = largest(fastest)};
        }
        if (job.mask.origin != nullptr) {
          group.restore_masked(job, width);
          state_check = checked(state_check, group.x_);
        }
        group.store(job);
      }
    }
    const bool drive_not_finite = failed(drive_check);
    return {.diverged = failed(state_check) || (drive_not_finite && job.steps > 0),
            .drive_not_finite = drive_not_finite,
            .jumped = jumped,
            .speed = largest(fastest)};
  }

 private:
  // A check stays 0 until it meets a number that is not finite.
  static HWY_INLINE Vector checked(Vector check, const Vector (&values)[kVectors]) {
    CNUM_UNROLLED for (const Vector& value : values) check = hn::Or(check, hn::Mul(value, hn::Zero(kTag)));
    return check;
  }
  static HWY_INLINE double largest(Vector values) { return hn::GetLane(hn::MaxOfLanes(kTag, values)); }
  static HWY_INLINE bool failed(Vector check) { return !hn::AllTrue(kTag, hn::Eq(check, hn::Zero(kTag))); }

  HWY_INLINE CellGroup(const Job& job, Index row, Index col, Index width) : row_(row), col_(col) {
    CNUM_UNROLLED for (Vector& w : w_) w = hn::Set(kTag, job.z);
    if (job.bias.origin != nullptr) {
      CNUM_UNROLLED for (Index i = 0; i < kVectors; ++i) w_[i] = hn::Add(w_[i], load(job.bias, i));
    }
    for (const auto& [down, right, value] : job.control) {
      const View<Cell> input = job.input.moved(down, right);
      const Vector weight = hn::Set(kTag, value);
      CNUM_UNROLLED for (Index i = 0; i < kVectors; ++i) w_[i] = hn::MulAdd(weight, load(input, i), w_[i]);
    }
    if (!job.control.empty()) {
      const View<Cell> next_row = job.input.moved(job.control.back().down + 1, 0);
      CNUM_UNROLLED for (Index i = 0; i < kVectors; ++i) __builtin_prefetch(place(next_row, i), 0, 2);
    }
    if (job.output.origin != nullptr) {
      CNUM_UNROLLED for (Index i = 0; i < kVectors; ++i) __builtin_prefetch(place(job.output.moved(1, 0), i), 0, 2);
    }
    CNUM_UNROLLED for (Index i = 0; i < kVectors; ++i) x_[i] = start(job, i);
    if (job.mask.origin == nullptr && col + kCells <= width) return;
    CNUM_UNROLLED for (Index i = 0; i < kVectors; ++i) {
      const Mask evolves = hn::AndNot(masked(job, i), inside(width, i));
      x_[i] = hn::IfThenElseZero(evolves, x_[i]);
      w_[i] = hn::IfThenElseZero(evolves, w_[i]);
    }
  }

  HWY_INLINE Cell* place(View<Cell> view, Index i) const { return view.row(row_) + col_ + i * kLanes; }
  HWY_INLINE Vector load(View<Cell> view, Index i) const { return hn::LoadU(kTag, place(view, i)); }
  HWY_INLINE Vector start(const Job& job, Index i) const {
    return job.start.origin != nullptr ? load(job.start, i) : hn::Set(kTag, job.start_number);
  }
  HWY_INLINE Mask inside(Index width, Index i) const {
    return hn::FirstN(kTag, std::clamp<Index>(width - col_ - i * kLanes, 0, kLanes));
  }
  HWY_INLINE Mask masked(const Job& job, Index i) const {
    return hn::Not(hn::Gt(job.mask.origin != nullptr ? load(job.mask, i) : hn::Set(kTag, 1), hn::Zero(kTag)));
  }
  HWY_INLINE Vector goal(const Job& job, Index i) const {
    return hn::MulAdd(hn::Set(kTag, job.self), sat(x_[i]), w_[i]);
  }

  // Puts x where it has the right y at the end. A cell that never turns back stays saturated once it has left the
  // linear piece, and so does that piece's closed form. Fails if a cell starts beyond 1 or -1 and is on its way in.
  HWY_INLINE bool jump(const Job& job) {
    Vector ends[kVectors];
    Vector outward = hn::Zero(kTag);
    CNUM_UNROLLED for (Index i = 0; i < kVectors; ++i) {
      const Vector y = sat(x_[i]);
      const Vector rate = hn::Sub(goal(job, i), y);
      outward = hn::Min(outward, hn::Mul(hn::Sub(x_[i], y), rate));
      ends[i] = hn::MulAdd(hn::Set(kTag, *job.gain), rate, y);
    }
    if (!hn::AllTrue(kTag, hn::Eq(outward, hn::Zero(kTag)))) return false;
    CNUM_UNROLLED for (Index i = 0; i < kVectors; ++i) x_[i] = sat(ends[i]);
    return true;
  }

  HWY_INLINE bool rests(const Job& job) const {
    Mask all = hn::FirstN(kTag, kLanes);
    CNUM_UNROLLED for (Index i = 0; i < kVectors; ++i) all = hn::And(all, hn::Eq(sat(goal(job, i)), sat(x_[i])));
    return hn::AllTrue(kTag, all);
  }

  HWY_INLINE void relax(const Job& job, double decay) {
    const Vector share = hn::Set(kTag, static_cast<Cell>(decay));
    CNUM_UNROLLED for (Index i = 0; i < kVectors; ++i) x_[i] = relaxed(x_[i], goal(job, i), share);
  }

  HWY_INLINE void take_steps(const Job& job) {
    constexpr std::int64_t kStepsBetweenLooks = 4;
    for (std::int64_t left = job.steps; left > 0;) {
      if (left > kStepsBetweenLooks && job.step <= 1 && rests(job)) return relax(job, decay_over(left, job.step));
      for (const std::int64_t until = std::max<std::int64_t>(left - kStepsBetweenLooks, 0); left > until; --left) {
        relax(job, 1 - job.step);
      }
    }
  }

  HWY_INLINE Vector faster(const Job& job, Vector fastest) const {
    CNUM_UNROLLED for (Index i = 0; i < kVectors; ++i) {
      const Vector target = goal(job, i);
      const Mask is_number = hn::And(hn::Eq(target, target), hn::Eq(x_[i], x_[i]));
      fastest =
          hn::Max(fastest, hn::IfThenElse(is_number, speed_of(x_[i], target, job.step <= 1), hn::Set(kTag, INFINITY)));
    }
    return fastest;
  }

  HWY_INLINE void restore_masked(const Job& job, Index width) {
    CNUM_UNROLLED for (Index i = 0; i < kVectors; ++i) {
      x_[i] = hn::IfThenElse(hn::And(masked(job, i), inside(width, i)), start(job, i), x_[i]);
    }
  }

  HWY_INLINE void store(const Job& job) const {
    if (job.output.origin != nullptr) {
      CNUM_UNROLLED for (Index i = 0; i < kVectors; ++i) hn::StoreU(sat(x_[i]), kTag, place(job.output, i));
    }
    if (job.state.origin != nullptr) {
      CNUM_UNROLLED for (Index i = 0; i < kVectors; ++i) hn::StoreU(x_[i], kTag, place(job.state, i));
    }
  }

  Index row_;
  Index col_;
  Vector x_[kVectors];
  Vector w_[kVectors];
};

void install_uncoupled_kernels(UncoupledKernels& kernels) {
  kernels = {{CellGroup<float>::kCells, CellGroup<float>::run}, {CellGroup<double>::kCells, CellGroup<double>::run}};
}

}  // namespace cnum::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cnum::cpu {

HWY_EXPORT(install_uncoupled_kernels);

UncoupledKernels choose_uncoupled_kernels() {
  UncoupledKernels kernels;
  HWY_DYNAMIC_DISPATCH(install_uncoupled_kernels)(kernels);
  return kernels;
}

}  // namespace cnum::cpu
#endif
