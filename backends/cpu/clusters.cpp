#include "backends/cpu/clusters.h"

#include <algorithm>
#include <optional>
#include <tuple>

namespace cnum::cpu {
namespace {

// A saturated value is finite, so a window may weigh it with zeros where that is quicker than more links.
std::optional<TapCluster> window_of(TapCluster window, const minivm::Stencil& taps) {
  if (reach_of(taps) != Margin{1, 1, 1, 1}) return std::nullopt;
  const bool has_corner =
      std::ranges::any_of(taps, [](const minivm::Weight& tap) { return tap.down != 0 && tap.right != 0; });
  const std::size_t full = has_corner ? 9 : 5;
  const std::size_t fewest = has_corner ? 6 : 4;
  if (taps.size() < (window.saturated ? fewest : full)) return std::nullopt;
  window.down = window.right = -1;
  window.rows = 3;
  window.across = 2;
  window.pattern = has_corner ? Pattern::square : Pattern::cross;
  for (const minivm::Weight& tap : taps) window.weights[3 * (tap.right + 1) + tap.down + 1] = tap.parameter;
  return window;
}

std::vector<TapCluster> columns_of(const TapCluster& blank, minivm::Stencil taps, int most_rows) {
  std::ranges::sort(taps, {}, [](const minivm::Weight& tap) { return std::pair(tap.right, tap.down); });
  std::vector<TapCluster> columns;
  for (const minivm::Weight& tap : taps) {
    const auto continues = [&](const TapCluster& last) {
      return last.right == tap.right && last.down + last.rows == tap.down && last.rows < most_rows;
    };
    if (columns.empty() || !continues(columns.back())) {
      columns.push_back({blank.value, blank.saturated, tap.down, tap.right});
    }
    columns.back().weights[columns.back().rows++] = tap.parameter;
  }
  return columns;
}

}  // namespace

void add_clusters(const TapCluster& blank, minivm::Stencil taps, bool by_rows, std::vector<TapCluster>& clusters) {
  if (const std::optional<TapCluster> window = by_rows ? std::nullopt : window_of(blank, taps)) {
    return clusters.push_back(*window);
  }
  std::vector<TapCluster> columns = columns_of(blank, std::move(taps), by_rows ? 1 : kMaxColumnTaps);
  const auto likeness = [](const TapCluster& column) { return std::tie(column.down, column.rows, column.weights); };
  std::ranges::sort(columns, {}, [&](const TapCluster& column) { return std::pair(likeness(column), column.right); });
  const auto first = std::ssize(clusters);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    TapCluster& cluster = clusters.emplace_back(columns[i]);
    if (i + 1 == columns.size() || likeness(columns[i + 1]) != likeness(cluster)) continue;
    cluster.pattern = Pattern::twins;
    cluster.across = columns[++i].right - cluster.right;
  }
  std::ranges::sort(clusters.begin() + first, clusters.end(), {},
                    [](const TapCluster& cluster) { return std::pair(cluster.right, cluster.down); });
}

}  // namespace cnum::cpu
