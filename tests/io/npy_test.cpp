#include <sys/stat.h>

#include <numeric>
#include <thread>

#include "backends/ref/ref.h"
#include "tests/io/support.h"

namespace cnum::test {
namespace {

using namespace std::string_literals;

std::string npy_file(const std::string& dict, const std::string& items) {
  return "\x93NUMPY\1\0"s + static_cast<char>(dict.size()) + '\0' + dict + items;
}

std::string bytes_of_shape(const std::string& shape, const std::string& items) {
  return npy_file("{'descr': '|u1', 'fortran_order': False, 'shape': " + shape + ", }\n", items);
}

std::string error_reading_npy(const std::string& bytes) {
  const ScratchFolder folder;
  return error_of([&] { read(folder.write("a.npy", bytes)); });
}

TEST_CASE("channels come last in a .npy file") {
  const ScratchFolder folder;
  const ArrayPtr array = read(folder.write("a.npy", bytes_of_shape("(2, 3, 2)", "\1\2\3\4\5\6\7\10\11\12\13\14")));
  CHECK(array->shape() == Shape{2, 3, 2});
  CHECK(cells_of(array) == Cells{1, 3, 5, 7, 9, 11, 2, 4, 6, 8, 10, 12});
}

TEST_CASE("an array with four axes keeps them, in either memory order") {
  const ScratchFolder folder;
  const std::string items = "\1\2\3\4\5\6\7\10\11\12\13\14";
  const ArrayPtr array = read(folder.write("a.npy", bytes_of_shape("(2, 3, 1, 2)", items)));
  CHECK(array->shape() == four_axes(2, 3, 1, 2));
  CHECK(cells_of(array) == Cells{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
  io::write_array(folder / "b.npy", *array, {});
  CHECK(read(folder / "b.npy")->shape() == array->shape());
  CHECK(cells_of(read(folder / "b.npy")) == cells_of(array));
  const std::string dict = "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3, 1, 2), }";
  CHECK(cells_of(read(folder.write("f.npy", npy_file(dict, items)))) == Cells{1, 7, 3, 9, 5, 11, 2, 8, 4, 10, 6, 12});
}

TEST_CASE("a .npy header may be spelt as other writers do") {
  const ScratchFolder folder;
  const std::string dict = R"({"shape":(1L,2L),"fortran_order" : False,"descr":">f8"})";
  const Path file = folder.write("a.npy", npy_file(dict, "\x3F\xF8\0\0\0\0\0\0\xC0\0\0\0\0\0\0\0"s));
  CHECK(cells_of(read(file)) == Cells{1.5, -2});
}

TEST_CASE("every dtype, order, rank and version reads as NumPy has it") {
  const std::vector<Path> files = files_in(fixtures() / "npy");
  REQUIRE(files.size() > 60);
  for (const Path& file : files) {
    CAPTURE(file);
    const ArrayPtr expected = expected_of(file);
    CHECK(largest_difference(read(file, {.precision = Precision::f64}), expected) == 0);
    CHECK(largest_difference(read(file), make_array(expected->shape(), cells_of(expected), Precision::f32)) == 0);
  }
}

TEST_CASE("NumPy reads what is written, in the run's precision") {
  const ScratchFolder folder;
  std::vector<std::pair<std::string, ArrayPtr>> written;
  for (const Shape& shape : {Shape{1, 1}, Shape{300, 250}, Shape{2, 70001}, Shape{170, 150, 3}}) {
    for (const Precision precision : {Precision::f32, Precision::f64}) {
      Cells cells(shape.cells());
      std::iota(cells.begin(), cells.end(), 0.1);
      const std::string file = folder / (std::to_string(written.size()) + ".npy");
      written.emplace_back(file, make_array(shape, cells, precision));
      io::write_array(file, *written.back().second, {});
      CHECK(std::filesystem::file_size(file) == 128 + shape.cells() * cell_bytes(precision));
    }
  }
  CHECK_HOLDS(contents_of(folder / "2.npy").substr(10, 118), "'shape': (300, 250)");
  decode_with_python(folder.path());
  for (const auto& [file, array] : written) {
    CHECK(largest_difference(read(file + ".npy", {.precision = Precision::f64}), array) == 0);
  }
}

TEST_CASE("an integer is exact or refused") {
  const auto one = [](const std::string& dtype, std::int64_t integer) {
    return npy_file("{'descr': '=" + dtype + "', 'fortran_order': False, 'shape': ()}",
                    {reinterpret_cast<const char*>(&integer), sizeof integer});
  };
  CHECK(error_reading_npy(one("i8", -16777216)) == "no error");
  CHECK(error_reading_npy(one("i8", 16777218)) == "no error");
  for (const char* dtype : {"i4", "u4", "i8", "u8"}) {
    CHECK_HOLDS(error_reading_npy(one(dtype, 16777217)),
                "a.npy: the integer 16777217 cannot be held exactly in f32; use --precision f64");
  }
  CHECK_HOLDS(error_reading_npy(one("i8", -16777217)), "the integer -16777217 cannot");
  const ScratchFolder folder;
  const auto in_f64 = [&](const std::string& bytes) {
    return cells_of(read(folder.write("a.npy", bytes), {.precision = Precision::f64}));
  };
  CHECK(in_f64(one("i8", 16777217)) == Cells{16777217});
  CHECK_HOLDS(error_of([&] { in_f64(one("u8", -1)); }), "18446744073709551615 cannot be held exactly, as it is beyond");
}

TEST_CASE("a truth image is written as booleans, and read as one") {
  const ScratchFolder folder;
  const ArrayPtr mask = make_array({1, 2, 2}, {1, 0, 1, 1});
  io::write_array(folder / "t.npy", *mask, {.truth = true});
  CHECK_HOLDS(contents_of(folder / "t.npy"), "'descr': '|b1'");
  CHECK(contents_of(folder / "t.npy").substr(128) == "\1\1\0\1"s);
  const std::unique_ptr<Backend> backend = make_ref_backend();
  const io::Contents again = io::read_array(folder / "t.npy", {}, *backend);
  CHECK(again.truth);
  CHECK(cells_of(again.array) == cells_of(mask));
  CHECK(!io::read_array(folder.write("u.npy", bytes_of_shape("(2,)", "\1\0"s)), {}, *backend).truth);
}

TEST_CASE("a .npy file may come through a pipe") {
  const ScratchFolder folder;
  const Path pipe = folder / "pipe.npy";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  const auto read_from_pipe = [&](const std::string& items) {
    const std::jthread writer([&] { io::write_text(pipe, bytes_of_shape("(3,)", items)); });
    return read(pipe);
  };
  CHECK(cells_of(read_from_pipe("\1\2\3")) == Cells{1, 2, 3});
  CHECK_HOLDS(error_of([&] { read_from_pipe("\1\2"); }), "cut off");
}

TEST_CASE("a cut-off or absurd .npy file is refused from its header") {
  CHECK_HOLDS(error_reading_npy(""), "a.npy: the file is empty");
  CHECK_HOLDS(error_reading_npy("1,2,3\n4,5,6\n"), "not a .npy file");
  CHECK_HOLDS(error_reading_npy("\x93NUMPY\4\0\0\0"s), "version 4");
  CHECK_HOLDS(error_reading_npy("\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s), "header is damaged");
  CHECK_HOLDS(error_reading_npy(bytes_of_shape("(1000000, 1000000)", "\1")), "an array of 1000000 x 1000000 needs");
  CHECK_HOLDS(error_reading_npy(bytes_of_shape("(2000000000, 2000000000)", "")), "too large");
  for (const char* shape : {"(-1, 2)", "(99999999999999999999,)", "(1 1)", "[1]", "(1, x)"}) {
    CHECK_HOLDS(error_reading_npy(bytes_of_shape(shape, "\1\2")), "header is damaged");
  }
  CHECK_HOLDS(error_reading_npy(npy_file("{'descr': '<i3', 'fortran_order': False, 'shape': ()}", "abc")), "dtype i3");
}

}  // namespace
}  // namespace cnum::test
