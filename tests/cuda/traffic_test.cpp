// What scripts cost in launches and copies, and what the command says about the CUDA back ends.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <numeric>

#include "backends/base/error.h"
#include "backends/cuda/cuda.h"
#include "backends/cuda/emulator/emulator.h"
#include "tests/backends/dice.h"
#include "tests/support/command_run.h"
#include "tests/support/occurrences.h"
#include "vm/compiler/compiler.h"
#include "vm/runtime/run.h"

namespace cnum::test {
namespace {

using Record = cuda::Emulator::Record;

constexpr std::size_t kFewWords = 64;

const std::string kEveryOperation = R"(
RANDOM u 40 50
v = u * 2 - u[0,1]
def alone A=[2] B=[-1 2 -1]
alone v 0 a 2
def near A=[0.2 0.3 0.1] B=[1]
near a v b settle tol=1e-4
near b a c 1 method=rk4
near c b d 1 bits=8
dynamics decay p
    p' = p[1,0] / 2 - p
end
decay d 1 dt=0.1
PRINT (sum(d) < 1e9)
)";

Record record_of(const std::string& script) {
  const auto emulator = cuda::make_emulator();
  const auto backend = make_cuda_backend(emulator);
  std::ostringstream out;
  run(compile({"test", script}, {}), {*backend, out});
  return emulator->record();
}

std::size_t launches(const Record& record) {
  return std::accumulate(record.launches.begin(), record.launches.end(), record.generated_launches);
}

TEST_CASE("arrays stay on the device between statements") {
  const Record record = record_of(kEveryOperation);
  CHECK(record.uploads == record_of("").uploads);
  CHECK(record.downloads > 0);
  CHECK(record.downloaded_bytes <= record.downloads * kFewWords);
}

TEST_CASE("choosing steps and judging rest read back only numbers") {
  const Record record = record_of("RANDOM u 20 30\ndynamics d p\np' = p[1,0] * p / 2 - p\nend\nd u 1\nd u settle");
  CHECK(record.downloaded_bytes <= record.downloads * kFewWords);
}

TEST_CASE("Hopfield memories and selections read back only counts and the patterns' inner products") {
  const Record record = record_of(R"(
RANDOM u 9 11 channels=2
CHANNEL u 0 probe
HOPFIELD_TRAIN (u > 0) net rule=storkey
HOPFIELD_RECALL net probe x
HOPFIELD_TRAIN (u > 0) net rule=projection
HOPFIELD_RECALL net probe x mode=async
SELECT probe x table top=50
)");
  CHECK(record.downloaded_bytes == (record.downloads - 1 + 4) * sizeof(double));
}

TEST_CASE("a gene that cannot diverge is not waited for") {
  const Record alone = record_of("RANDOM u 64 64\ndef g A=[2] B=[-1 2 -1] z=1\ng u u y 20");
  CHECK(launches(alone) == 2);  // RANDOM is the other.
  CHECK(alone.downloads == 0);
  const Record coupled = record_of("RANDOM u 64 64\ndef g A=[0.2 0.3 0.1] B=[1]\ng u u y 20\nv = y * 2\ng v y y 20");
  CHECK(coupled.generated_launches == 2);
  CHECK(launches(coupled) <= 8);
  CHECK(coupled.downloads == 0);
}

TEST_CASE("a gene that may diverge is caught") {
  for (const std::string start : {"u / 0", "u * 1e38 * 1e38", "log(u)"}) {
    for (const std::string gene : {"A=[2]", "A=[0.2 0.3 0.1]"}) {
      INFO(start, " and ", gene);
      const std::string script = fmt::format("RANDOM u 9 9\nx = {}\ndef g {}\ng u x y 20", start, gene);
      const Outcome outcome = cnum({"-b", "cuda-emu", "-e", script});
      CHECK(outcome.status == 1);
      CHECK(outcome.errors == cnum({"-b", "ref", "-e", script}).errors);
    }
  }
}

TEST_CASE("a sweep over numbers compiles once") {
  const Record record = record_of(R"(
RANDOM u 20 20
dynamics d p k
    p' = k * p[1,0] - p
end
k = 1
repeat 5
    k = k / 2
    d u k 3 dt=0.1
end
)");
  CHECK(record.generated_launches == 5);
  CHECK(record.loads == 1);
}

TEST_CASE("a stretch of steps and the test for settling after it share a launch and a read-back") {
  const auto emulator = cuda::make_emulator();
  const auto backend = make_cuda_backend(emulator);
  const auto run = backend->start(Gene{.stepping = {{20, 20}}, .feedback = {{0, 1, 0.5}}, .start = 1.0});
  CHECK(!is_settled(*run, {20, 20}, 0.01));
  const Record before = emulator->record();
  run->advance(200);
  CHECK(is_settled(*run, {20, 20}, 0.01));
  CHECK(launches(emulator->record()) == launches(before) + 1);
  CHECK(emulator->record().downloads == before.downloads + 1);
}

TEST_CASE("a loop takes its buffers from the pool") {
  const auto allocations = [](const std::string& rounds) {
    return record_of("RANDOM u 9 9\ndef g A=[1 0 0] B=[1]\nrepeat " + rounds + "\ng u u u 1\nend").allocations;
  };
  CHECK(allocations("30") == allocations("5"));
}

TEST_CASE("the report names cuda-emu for every statement") {
  const Workplace workplace;
  REQUIRE(cnum({"-b", "cuda-emu", "--report", "r.json", "-e", kEveryOperation}).status == 0);
  const std::string report = contents_of("r.json");
  const int statements = occurrences("\"line\"", report);
  CHECK(statements >= 8);
  CHECK(occurrences(R"("backend": "cuda-emu")", report) == statements + 1);
}

TEST_CASE("the report names a long loop on truth images as bits") {
  const Workplace workplace;
  const std::string life = R"(
RANDOM u 40 50
x = u > 0
repeat 100
    n = stencil([1 1 1; 1 0 1; 1 1 1], x)
    x = n == 3 or (x and n == 2)
end
PRINT (count(x)) (sum(n * col()))
)";
  const Outcome outcome = cnum({"-b", "cuda-emu", "--report", "r.json", "-e", life});
  REQUIRE(outcome.status == 0);
  CHECK(outcome.out == cnum({"-b", "ref", "-e", life}).out);
  CHECK(occurrences(R"("path": "bits")", contents_of("r.json")) > 0);
}

TEST_CASE("-b cuda runs, or says why not and what does") {
  const Outcome outcome = cnum({"-b", "cuda", "-e", kEveryOperation});
  try {
    cuda::open_gpu();
    CHECK(outcome.out == "1\n");
  } catch (const Error& error) {
    CHECK(outcome.status == 1);
    CHECK(outcome.errors == std::string("cnum: error: ") + error.what() + "\n");
    CHECK(outcome.errors.ends_with("with -b mc or -b mpi\n"));
  }
}

}  // namespace
}  // namespace cnum::test
