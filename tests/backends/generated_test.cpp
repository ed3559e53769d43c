// What only generated code does. The other cases hold it against `ref` as well, wherever the processor has it.
#include <doctest/doctest.h>
#include <hwy/targets.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <fstream>
#include <future>

#include "backends/cpu/cpu.h"
#include "backends/ir/minivm_builder.h"
#include "tests/backends/subjects.h"

namespace cnum::test {
namespace {

using minivm::Opcode;

Map power_of(const ArrayPtr& bases, double exponent) {
  minivm::Builder builder;
  const minivm::NodeId power = builder.apply(Opcode::power, builder.input(0), builder.constant(exponent));
  return {bases->shape(), bases->precision(), builder.extract(power), {bases}};
}

ArrayPtr row_of(Backend& backend, const std::vector<double>& cells, Precision precision) {
  const std::shared_ptr<Array> array = backend.allocate({1, std::ssize(cells)}, precision);
  write_cells(*array, cells);
  return array;
}

TEST_CASE("one plan raises to each exponent in turn") {
  compare_with_ref(4, [](Backend& backend, Dice& dice, Observations& seen) {
    const Precision precision = dice.precision();
    const ArrayPtr bases =
        row_of(backend, {0, -0.0, 1, -1, 2, -3, 0.1, 40, dice.real(-9, 9), dice.real(0, 9), HUGE_VAL, -HUGE_VAL, NAN},
               precision);
    for (double exponent = -9; exponent <= 9; exponent += 0.25)
      seen.see("power " + std::to_string(exponent), backend.map(power_of(bases, exponent)), rounding(precision, 16, 0));
  });
}

#ifdef __x86_64__
// Where executable memory lies that belongs to no file.
std::string generated_memory() {
  std::string places;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" r-xp ") != std::string::npos && line.find_first_of("/[") == std::string::npos) places += line;
  }
  return places;
}

// For this thread, as a hardened system does.
bool refuse_executable_memory() {
  std::array<sock_filter, 6> steps{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
                                    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
                                    BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{steps.size(), steps.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

TEST_CASE("code is generated, and where that is refused the interpreter runs") {
  if ((hwy::SupportedTargets() & HWY_AVX2) == 0) return;
  const auto generates = [](Index width) {  // No other case has these widths, so no cache has their code.
    const std::unique_ptr<Backend> cpu = make_cpu_backend();
    const std::string before = generated_memory();
    const ArrayPtr cubes = cpu->map(power_of(row_of(*cpu, std::vector<double>(width, 2), Precision::f32), 3));
    CHECK(read_cells(*cubes) == std::vector<double>(width, 8));
    return generated_memory() != before;
  };
  CHECK(generates(3001));
  std::async(std::launch::async, [&] {
    if (refuse_executable_memory()) CHECK(!generates(3301));
  }).get();
}
#endif

}  // namespace
}  // namespace cnum::test
