#include "tools/bench/peers.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tools/bench/limit.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cnum::bench::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Returns how many it did. There are enough independent chains to hide the latency of every multiply-add unit.
double spin_multiply_adds() {
  constexpr int kChains = 12;
  constexpr int kRounds = 4'000'000;
  const hn::ScalableTag<float> tag;
  volatile float opaque = 0.5F;
  const auto half = hn::Set(tag, opaque);
  hn::Vec<decltype(tag)> chains[kChains];
#pragma GCC unroll 12
  for (auto& chain : chains) chain = hn::Set(tag, opaque);
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (auto& chain : chains) chain = hn::MulAdd(chain, half, half);
  }
#pragma GCC unroll 12
  for (const auto& chain : chains) opaque = hn::GetLane(hn::SumOfLanes(tag, chain));
  return static_cast<double>(hn::Lanes(tag)) * kChains * kRounds;
}

}  // namespace cnum::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cnum::bench {

HWY_EXPORT(spin_multiply_adds);

Figure multiply_adds_per_second() {
  double count = 0;
  const Figure seconds = seconds_for([&] { count = HWY_DYNAMIC_DISPATCH(spin_multiply_adds)(); });
  return count / seconds;
}

}  // namespace cnum::bench
#endif
