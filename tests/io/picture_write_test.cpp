#include <algorithm>
#include <cmath>
#include <random>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"
#include "tests/io/support.h"
#include "vm/io/picture.h"

namespace cnum::test {
namespace {

using namespace std::string_literals;

// The last `count` bytes of a binary Netpbm file are its samples.
std::string last_bytes(const char* name, const ArrayPtr& array, const io::WriteOptions& options, std::size_t count) {
  const ScratchFolder folder;
  io::write_array(folder / name, *array, options);
  const std::string bytes = contents_of(folder / name);
  return bytes.substr(bytes.size() - count);
}

std::string error_writing(const char* name, const ArrayPtr& array, const io::WriteOptions& options = {}) {
  const ScratchFolder folder;
  const Path file = folder.write(name, "old");
  std::string error = error_of([&] { io::write_array(file, *array, options); });
  CHECK(contents_of(file) == "old");
  CHECK(files_in(folder.path()).size() == 1);
  return error;
}

// Whole numbers from 0 to `top` that change smoothly, and differently in each channel.
ArrayPtr waves(const Shape& shape, double top) {
  Cells cells;
  for (Index i = 0; i < shape.cells(); ++i) {
    const Index phase = i % shape.width + i / shape.width;
    cells.push_back(std::round(top * (1 + std::sin(0.02 * static_cast<double>(phase))) / 2));
  }
  return make_array(shape, cells);
}

TEST_CASE("cells are clamped and rounded to samples") {
  const ArrayPtr array = make_array({1, 8}, {1, -1, 0, 0.5, 7, -7, HUGE_VAL, -HUGE_VAL});
  CHECK(last_bytes("a.pgm", array, {}, 8) == "\0\xFF\x80\x40\0\xFF\0\xFF"s);
  CHECK(last_bytes("a.pgm", array, {.levels = {0, 255}}, 8) == "\1\0\0\1\7\0\xFF\0"s);
  CHECK(last_bytes("a.pgm", make_array({1, 3}, {1, -1, 0.5}), {.depth = 16}, 6) == "\0\0\xFF\xFF\x40\0"s);
  CHECK(last_bytes("a.pbm", array, {}, 1) == "\x9A");  // A set bit is black.
}

TEST_CASE("channels are written as red, green and blue") {
  CHECK(last_bytes("a.ppm", make_array({1, 2, 3}, {1, 2, 3, 4, 5, 6}), {.levels = {0, 255}}, 6) == "\1\3\5\2\4\6");
  CHECK(last_bytes("a.ppm", make_array({1, 2}, {1, 2}), {.levels = {0, 255}}, 6) == "\1\1\1\2\2\2");
}

TEST_CASE("PIL reads each format as it was meant") {
  const ScratchFolder folder;
  const ArrayPtr grey = waves({300, 250}, 255);
  const ArrayPtr colour = waves({100, 250, 3}, 255);
  const std::vector<std::pair<std::string, ArrayPtr>> cases{
      {"grey.png", grey},     {"grey.TIF", grey},      {"grey.bmp", grey},      {"grey.pgm", grey},
      {"grey.jpg", grey},     {"é à.PNG", colour},     {"colour.tiff", colour}, {"colour.bmp", colour},
      {"colour.pnm", colour}, {"colour.webp", colour}, {"colour.jpeg", colour}, {"long.png", waves({2, 70001}, 255)}};
  for (const auto& [name, array] : cases) io::write_array(folder / name, *array, {.levels = {0, 255}});
  decode_with_python(folder.path());
  for (const auto& [name, array] : cases) {
    const std::string file = folder / name;
    CAPTURE(file);
    const bool lossy = name.find(".jp") != std::string::npos;
    CHECK(largest_difference(read(file + ".npy"), array) <= (lossy ? 8 : 0));
  }
}

TEST_CASE("16 bits read back unchanged") {
  const ScratchFolder folder;
  const io::Levels levels{0, 65535};
  for (const char* name : {"a.png", "a.tif", "a.pnm"}) {
    for (const Index channels : {1, 3}) {
      const ArrayPtr array = waves({30, 25, channels}, 65535);
      io::write_array(folder / name, *array, {.levels = levels, .depth = 16});
      CHECK(largest_difference(read(folder / name, {.levels = levels}), array) == 0);
    }
  }
}

TEST_CASE("each format takes its longest side and refuses one more") {
  const ScratchFolder folder;
  for (const auto& [name, side] : {std::pair<const char*, Index>{"a.webp", 16'383},
                                   {"a.jpg", 65'500},
                                   {"a.png", 1'000'000},
                                   {"a.tif", 1 << 20},
                                   {"a.bmp", 1 << 20}}) {
    const ArrayPtr longest = make_array({1, side}, Cells(side, 1));
    io::write_array(folder / name, *longest, {});
    CHECK(largest_difference(read(folder / name), longest) == 0);
    const std::string limit = "at most " + std::to_string(side);
    CHECK_HOLDS(error_writing(name, make_array({1, side + 1}, Cells(side + 1))), limit);
  }
}

TEST_CASE("every encoder answers an interrupt") {
  Cells noise(1 << 18);
  std::ranges::generate(noise, [random = std::mt19937(1)]() mutable { return random() % 256; });
  const ArrayPtr array = make_array({512, 512}, noise);
  // WebP is left to a test of the command, as its thread outlasts the call.
  for (const char* ending : {".png", ".jpg", ".tif", ".bmp", ".ppm"}) {
    const io::Picture picture = io::samples_of(*array, ending, {.levels = {0, 255}});
    int turns = 0;
    const InterruptCheck check([&] {
      if (++turns == 100) throw Interrupted();
    });
    CHECK_THROWS_AS(io::picture_codecs().encode(picture, ending), Interrupted);
  }
}

TEST_CASE("an ending or a depth is checked without an image") {
  CHECK(error_of([] { io::check_picture_options(".png", {.depth = 16}); }) == "no error");
  CHECK_HOLDS(error_of([] { io::check_picture_options(".jpg", {.depth = 16}); }), "cannot hold depth=16");
  CHECK_HOLDS(error_of([] { io::check_picture_options(".jpeg2", {}); }), ".jpeg2 files cannot be written");
}

TEST_CASE("what a picture cannot hold is refused") {
  const ArrayPtr grey = make_array({1, 1}, {0});
  CHECK_HOLDS(error_writing("a.xyz", grey), "a.xyz: .xyz files cannot be written; use one of .png");
  CHECK_HOLDS(error_writing("a", grey), "no ending");
  for (const char* name : {"a.jpg", "a.bmp", "a.webp", "a.pbm"}) {
    CHECK_HOLDS(error_writing(name, grey, {.depth = 16}), "cannot hold depth=16");
  }
  CHECK_HOLDS(error_writing("a.png", grey, {.depth = 12}), "8 or 16, but is 12");
  CHECK_HOLDS(error_writing("a.npy", grey, {.depth = 16}), "depth= is only for pictures");
  CHECK_HOLDS(error_writing("a.png", grey, {.header = "x"}), "header= is only for");
  CHECK_HOLDS(error_writing("a.png", grey, {.levels = {2, 2}}), "differ, but are 2 and 2");
  CHECK_HOLDS(error_writing("a.png", grey, {.levels = {0, HUGE_VAL}}), "must be finite");
  CHECK_HOLDS(error_writing("a.png", make_array({2, 3}, {0, 0, 0, 0, 0, NAN})), "row 1, column 2 is NaN");
  CHECK_HOLDS(error_writing("a.png", make_array({1, 1, 4}, Cells(4))), "1 or 3 channels, but the image is 1 x 1 x 4");
  CHECK_HOLDS(error_writing("a.pgm", make_array({1, 1, 3}, Cells(3))), "is grey");
}

}  // namespace
}  // namespace cnum::test
