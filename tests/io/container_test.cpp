#include "backends/base/container.h"

#include <doctest/doctest.h>

#include <cmath>
#include <fstream>

#include "tests/io/support.h"

namespace cnum::test {
namespace {

TEST_CASE("the limits of a container are the least of its groups'") {
  const ScratchFolder scratch;
  const Path root = scratch / "";
  const auto put = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  };
  CHECK(std::isinf(memory_limit_bytes(root)));

  SUBCASE("version 2") {
    put("proc/self/cgroup", "0::/jobs/one");
    put("sys/fs/cgroup/jobs/memory.max", "1000");
    put("sys/fs/cgroup/jobs/one/memory.max", "max");
    put("sys/fs/cgroup/jobs/cpu.max", "max 100000");
    put("sys/fs/cgroup/jobs/one/cpu.max", "150000 100000");
  }
  SUBCASE("version 1, seen from inside") {
    put("proc/self/cgroup", "5:cpuset:/\n4:memory:/docker/a\n3:cpu,cpuacct:/docker/a");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "75000");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000");
    put("sys/fs/cgroup/cpu/docker/cpu.cfs_quota_us", "-1");
  }
  CHECK(memory_limit_bytes(root) == 1000);
  CHECK(core_limit(root) == 1.5);
}

}  // namespace
}  // namespace cnum::test
