// A loop that is no network still spares the Maps of its temporaries. Results cannot show that, so Maps are counted.
#include <doctest/doctest.h>

#include <sstream>

#include "backends/cpu/cpu.h"
#include "vm/compiler/compiler.h"
#include "vm/runtime/run.h"

namespace cnum::test {
namespace {

class MapCounter final : public Backend {
 public:
  MapCounter() : Backend(make_cpu_backend()) {}

  std::string_view name() const override { return "counter"; }
  bool joins_maps() const override { return true; }
  std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) override {
    return host_->allocate(shape, precision);
  }
  ArrayPtr map(const Map& operation) override {
    ++maps;
    return host_->map(operation);
  }
  double reduce(const Map& cells, Reduction reduction) override { return host_->reduce(cells, reduction); }

  int maps = 0;
};

int maps_in_ten_rounds(const std::string& body) {
  MapCounter backend;
  std::ostringstream out;
  run(compile({"test", "RANDOM x 128 128\nn = 0\nwhile n < 10\n" + body + "\nn = n + 1\nend"}, {}), {backend, out});
  return backend.maps;
}

TEST_CASE("a temporary with one reader is computed within it") {
  CHECK(maps_in_ten_rounds("t = x[0,1] - x boundary=periodic\nu = t / 4\nx = x + u * sin(n)") == 10);
  CHECK(maps_in_ten_rounds("x = x / 2\nt = x * x\ns = sum(t)") == 10);
}

TEST_CASE("a temporary is stored where joining it would repeat work or lose its boundary") {
  CHECK(maps_in_ten_rounds("t = sin(x)\nx = t[0,1] - t") == 20);
  CHECK(maps_in_ten_rounds("t = sin(x)\nx = x + t\nx = x * t") == 30);
  CHECK(maps_in_ten_rounds("t = x[0,1] boundary=periodic\nx = t + x[1,0] boundary=nearest") == 20);
}

}  // namespace
}  // namespace cnum::test
