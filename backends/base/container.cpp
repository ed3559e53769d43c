#include "backends/base/container.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <functional>
#include <string>

namespace cnum {
namespace {

namespace fs = std::filesystem;

// The word `max` and -1 mean no limit. cpu.max holds the quota and then its period.
double limit_in(const fs::path& file, int place = 0) {
  std::ifstream text(file);
  double number = 0;
  for (int read = 0; read <= place; ++read) text >> number;
  return text && number > 0 ? number : HUGE_VAL;
}

// The least over the process's group and all above it. Version 1 has a tree for each controller, and version 2 one for
// all. A container sees its own group at the top of the tree, so the folders below may be missing.
double least_limit(const fs::path& root, const std::string& controller,
                   const std::function<double(const fs::path&)>& limit_of) {
  double least = HUGE_VAL;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, group;
       getline(groups, number, ':') && getline(groups, controllers, ':') && getline(groups, group);) {
    if (!controllers.empty() && (',' + controllers + ',').find(',' + controller + ',') == std::string::npos) continue;
    fs::path folder = root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller);
    least = std::min(least, limit_of(folder));
    for (const fs::path& part : fs::path(group).relative_path()) least = std::min(least, limit_of(folder /= part));
  }
  return least;
}

}  // namespace

double memory_limit_bytes(const fs::path& root) {
  return least_limit(root, "memory", [](const fs::path& group) {
    return std::min(limit_in(group / "memory.max"), limit_in(group / "memory.limit_in_bytes"));
  });
}

double core_limit(const fs::path& root) {
  return least_limit(root, "cpu", [](const fs::path& group) {
    if (const double quota = limit_in(group / "cpu.max"); quota < HUGE_VAL)
      return quota / limit_in(group / "cpu.max", 1);
    const double quota = limit_in(group / "cpu.cfs_quota_us");
    return quota < HUGE_VAL ? quota / limit_in(group / "cpu.cfs_period_us") : quota;
  });
}

}  // namespace cnum
