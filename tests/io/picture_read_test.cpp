#include <unistd.h>

#include <cmath>

#include "backends/base/module.h"
#include "tests/io/support.h"

namespace cnum::test {
namespace {

constexpr io::ReadOptions kBrightness{.precision = Precision::f64, .levels = {0, 1}};

ArrayPtr read_netpbm(const char* text, const io::ReadOptions& options) {
  const ScratchFolder folder;
  return read(folder.write("a.pnm", text), options);
}

TEST_CASE("pictures read as PIL reads them, or as their samples were written") {
  const std::vector<Path> files = files_in(fixtures() / "pictures");
  REQUIRE(files.size() > 150);
  for (const Path& file : files) {
    CAPTURE(file);
    ArrayPtr array;
    CHECK(error_of([&] { array = read(file, kBrightness); }) == "no error");
    if (array) CHECK(largest_difference(array, expected_of(file)) < 1e-12);
  }
}

TEST_CASE("a LogLuv TIFF gives linear brightness") {
  const Cells cells = cells_of(read(fixtures() / "log-luv.tif", kBrightness));
  for (const double cell : cells) CHECK(std::abs(cell - 0.25) < 0.02);
}

TEST_CASE("black is +1 and white is -1 unless told otherwise") {
  const char* greys = "P2 3 1 4  0 1 4";
  CHECK(cells_of(read_netpbm(greys, {})) == Cells{1, 0.5, -1});
  CHECK(cells_of(read_netpbm(greys, {.levels = {10, 50}})) == Cells{10, 20, 50});
  CHECK_HOLDS(error_of([&] { read_netpbm(greys, {.levels = {0, HUGE_VAL}}); }), "must be finite");
}

TEST_CASE("black and white give exactly their levels") {
  for (const io::Color color : {io::Color::gray, io::Color::rgb}) {
    const io::ReadOptions options{Precision::f64, {0.1, -0.7}, color};
    const Cells cells = cells_of(read_netpbm("P3 3 1 255  0 0 0  255 255 255  9 8 7", options));
    CHECK(cells[0] == 0.1);
    CHECK(cells[1] == -0.7);
  }
}

TEST_CASE("color= chooses the channels") {
  const char* primaries = "P3 3 1 1  1 0 0  0 1 0  0 0 1";
  const char* greys = "P3 2 1 1  0 0 0  1 1 1";
  io::ReadOptions options = kBrightness;
  CHECK(cells_of(read_netpbm(primaries, options)) == Cells{1, 0, 0, 0, 1, 0, 0, 0, 1});
  CHECK(cells_of(read_netpbm(greys, options)) == Cells{0, 1});
  options.color = io::Color::gray;
  CHECK(cells_of(read_netpbm(primaries, options)) == Cells{0.299, 0.587, 0.114});
  options.color = io::Color::rgb;
  CHECK(cells_of(read_netpbm(greys, options)) == Cells{0, 1, 0, 1, 0, 1});
  CHECK(cells_of(read_netpbm("P1 2 1 1 0", options)) == Cells{0, 1, 0, 1, 0, 1});
}

TEST_CASE("the picture libraries print nothing") {
  std::vector<Path> files = files_in(fixtures() / "refused");
  for (const char* name : {"odd-profile.png", "odd-exif.png", "unknown-tag.tif"}) {
    files.push_back(fixtures() / "pictures" / name);
  }
  CHECK(output_on(STDERR_FILENO, [&] {
          for (const Path& file : files) error_of([&] { read(file); });
          std::fputs("still open", stderr);
        }) == "still open");
}

TEST_CASE("a missing module is an error that names it") {
  CHECK_HOLDS(error_of([] { symbol_in_module("absent", "entry"); }), "the module absent does not load");
}

}  // namespace
}  // namespace cnum::test
