#pragma once

#include <algorithm>
#include <array>
#include <chrono>

namespace cnum::bench {

// The median of five runs. The spread is half their range, as a share of the median.
struct Figure {
  double median = 0;
  double spread = 0;

  friend Figure operator*(const Figure& figure, double factor) { return {figure.median * factor, figure.spread}; }
  friend Figure operator/(const Figure& figure, double divisor) { return figure * (1 / divisor); }
  friend Figure operator/(double number, const Figure& figure) { return {number / figure.median, figure.spread}; }
};

template <class Measure>
Figure five_runs(Measure measure) {
  std::array<double, 5> runs{};
  std::ranges::generate(runs, measure);
  std::ranges::sort(runs);
  return {runs[2], (runs.back() - runs.front()) / 2 / runs[2]};
}

template <class Work>
double seconds_once(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// After one more run, which warms the caches.
template <class Work>
Figure seconds_for(Work work) {
  work();
  return five_runs([&] { return seconds_once(work); });
}

}  // namespace cnum::bench
