#include <bit>
#include <cmath>
#include <random>

#include "tests/io/support.h"

namespace cnum::test {
namespace {

ArrayPtr table(std::string_view text, const char* name = "a.csv", Precision precision = Precision::f64) {
  const ScratchFolder folder;
  return read(folder.write(name, text), {.precision = precision});
}

std::string error_reading(std::string_view text, const char* name = "a.csv") {
  return error_of([&] { table(text, name, Precision::f32); });
}

std::string text_of(const ArrayPtr& array, const char* name, const io::WriteOptions& options = {}) {
  const ScratchFolder folder;
  io::write_array(folder / name, *array, options);
  return contents_of(folder / name);
}

TEST_CASE("a table reads alike however it was saved") {
  const ArrayPtr expected = make_array({2, 2}, {1.5, -2, 30, 0.25});
  for (const std::string text : {
           "1.5,-2\n30,0.25\n",
           "1.5\t-2\n30\t0.25",
           "  1.5   -2  \n +30  .25\n",
           "1.5 , -2\r\n3e1,\t2.5E-1\r\n",
           "1.5,-2\r30.,0.25\r",
           "1.5,-2\r\r\n30,0.25\r\r\n\x1A",
           "\uFEFF1.5,-2\n30,0.25\n",
           "\"1.5\",\" -2 \"\n\"30\", \"0.25\"\n",
           "1,5;-2\n30;0,25\n",
           "1.5;-2\n30;0.25\n",
           "1,5\t-2\n30\t0,25\n",
           "\"1,5\",-2\n30,\"0,25\"\n",
           "sep=|\r\n1.5|-2\r\n30|0.25\r\n",
           "\n,,\nx,y,\n1.5,-2,,\n\n30,0.25,\n,,,\n \n",
           "# made by savetxt, 2 x 2\n# x y\n1.500000e+00 -2.000000e+00\n3.000000e+01 2.500000e-01\n# end\n",
           "x,y\n1.5,-2\n30,0.25\n",
           "Weights of March 2024\nsecond run; by lamp\n\nx,y\nmm,kg\n1.5,-2\n30,0.25\n",
           "1,5;\u22122\n30;0,25\n",
           ",x,y 2\t\n# units\na,1.5,-2\nb,30,0.25\n",
           "Gr\xF6\xDF, mm;H\xF6he\n1,5;-2\n30;0,25\n",
           "\"a; \"\"b\"\"\",\"two\nlines\"\n1.5,-2\n30,0.25\n",
           "time (s)  height\n1.5 -2\n30 0.25\n",
       }) {
    CAPTURE(text);
    ArrayPtr array;
    CHECK(error_of([&] { array = table(text); }) == "no error");
    if (array) CHECK(largest_difference(array, expected) == 0);
  }
}

TEST_CASE("one row, one column and one cell keep their shapes") {
  CHECK(table("1,2,3")->shape() == Shape{1, 3});
  CHECK(table("Sensor 1\n1\n2\n3\n\n")->shape() == Shape{3, 1});
  CHECK(table("7")->shape() == Shape{1, 1});
  CHECK(cells_of(table("1,5\n2,5\n", "a.csv")) == Cells{1, 5, 2, 5});
  CHECK(cells_of(table("1.5,2\n", "a.tsv")) == Cells{1.5, 2});
  CHECK_HOLDS(error_reading("1,5\n2,5\n", "a.tsv"), "line 2, column 1: \"2,5\" could be one number or two");
}

TEST_CASE("nan, infinities and the ends of the range are values") {
  const ArrayPtr expected = make_array({1, 6}, {NAN, NAN, HUGE_VAL, -HUGE_VAL, 0, 0x1p-149});
  CHECK(largest_difference(table("nan,NaN,inf,-Infinity,1e-60,1e-45", "a.csv", Precision::f32), expected) == 0);
  CHECK(cells_of(table("1e60")) == Cells{1e60});
  CHECK_HOLDS(error_reading("1e60"), "\"1e60\" is too large for f32");
}

TEST_CASE("a number of digits alone is exact or refused, and any other is rounded") {
  CHECK(cells_of(table("16777216,-016777218,16777217.0,1e12", "a.csv", Precision::f32)) ==
        Cells{16777216, -16777218, 16777216, 1e12F});
  CHECK_HOLDS(error_reading("1,+16777217"),
              "column 2: \"+16777217\" cannot be held exactly in f32; use --precision f64");
  CHECK(cells_of(table("16777217")) == Cells{16777217});
  CHECK_HOLDS(error_of([] { table("-9007199254740993"); }), "beyond 2^53");
  CHECK(text_of(make_array({1, 2}, {123456792, -0x1p50}), "a.csv") == "123456792,-1125899906842624\n");
}

TEST_CASE("a mark that may group thousands is read only where the table settles it") {
  CHECK(cells_of(table("1,125;2")) == Cells{1.125, 2});
  CHECK(cells_of(table("1.125\t2")) == Cells{1.125, 2});
  CHECK(cells_of(table("1,125\t0,125")) == Cells{1.125, 0.125});
  CHECK(cells_of(table("1.125;2.5")) == Cells{1.125, 2.5});
  CHECK_HOLDS(error_reading("7\t1,125"), "line 1, column 2: \"1,125\" could have a decimal comma");
  CHECK_HOLDS(error_reading("\"1,125\",7"), "could have a decimal comma");
  CHECK_HOLDS(error_reading("1.125;7"), "could have a decimal point");
  CHECK_HOLDS(error_reading("1,5;2\n1.250;3"), "line 2, column 1: \"1.250\" and \"1,5\" on line 1 differ");
}

TEST_CASE("a wrong table is refused with the line and the value") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "a.csv: the file has no numbers"},
      {"x,y\n", "only names such as \"y\" on line 1"},
      {"1,2\n\n3\n", "line 3 has 1 value(s), but line 1 has 2"},
      {"1,2\n3,4,5\n", "line 2 has 3 value(s)"},
      {"1,,3\n", "line 1, column 2: the cell is empty"},
      {"1\t2\t3\n\t5\t6\n", "line 2, column 1: the cell is empty"},
      {"1\n\n3\n", "line 2 has no values"},
      {"1,2\n,\n3,4\n", "line 2 has no values"},
      {"x,2\n3,4\n", "line 1, column 1: \"x\" is not a number, but others on its line are"},
      {"1O\n2\n", "line 1, column 1: \"1O\" is not a number"},
      {"5%,$6\n7,8\n", "line 1, column 1: \"5%\" is not a number"},
      {"NA,NA\n1,2\n", "line 1, column 1: \"NA\" is not a number"},
      {"1,2\n#N/A,4\n", "line 2, column 1: \"#N/A\" is not a number"},
      {"#DIV/0!\n1\n", "line 1, column 1: \"#DIV/0!\" is not a number"},
      {"\"a\nb\",c\r\n1,2\r\n3,0x10\r\n", "line 4, column 2: \"0x10\" is not a number"},
      {"1,2\n3,+-4\n", "\"+-4\" is not a number"},
      {"1,2\n3,4\xB0\n", R"("4\xB0" is not a number)"},
      {"1;2\n1.234,5;6\n", "\"1.234,5\" is not a number"},
      {"height\n1,5\n2,5\n", "line 1 has 1 name(s), but line 2 has 2 value(s)"},
      {"1,2\n\"3,4\n", "line 2: a quote is never closed"},
      {std::string("\xFF\xFE\x31\0", 4), "UTF-16"},
  };
  for (const auto& wrong : cases) CHECK_HOLDS(error_reading(wrong.first), wrong.second);
}

TEST_CASE("cells are written in their shortest form") {
  const Cells cells{1, -0.1, 1e6, 1e-7, -NAN, -HUGE_VAL};
  CHECK(text_of(make_array({2, 3}, cells), "a.csv") == "1,-0.1,1000000\n1e-07,nan,-inf\n");
  CHECK(text_of(make_array({1, 2}, {1.0 / 3, 2}), "a.tsv") == "0.33333334\t2\n");
  CHECK(text_of(make_array({1, 2}, {1.0 / 3, 2}, Precision::f64), "a.txt") == "0.3333333333333333 2\n");
  CHECK_HOLDS(error_of([&] { text_of(make_array({1, 2, 3}, cells), "a.csv"); }), "one channel");
}

TEST_CASE("column names stay text") {
  const ArrayPtr row = make_array({1, 3}, {1, 2, 3});
  CHECK(text_of(row, "a.csv", {.header = " x  größe\tz\n"}) == "x,größe,z\n1,2,3\n");
  CHECK(text_of(row, "a.csv", {.header = "a,b c;d \"e\""}) == "\"a,b\",\"c;d\",\"\"\"e\"\"\"\n1,2,3\n");
  CHECK(text_of(row, "a.csv", {.header = "=A1 @b -c"}) == "'=A1,'@b,'-c\n1,2,3\n");
  CHECK(text_of(row, "a.csv", {.header = "1 nan +x"}) == "'1,'nan,'+x\n1,2,3\n");
  CHECK_HOLDS(error_of([&] { text_of(row, "a.csv", {.header = "x y"}); }), "2 name(s), but the table has 3 column(s)");
}

TEST_CASE("any header and any cells read back") {
  std::mt19937_64 random(1);
  for (const char* name : {"a.csv", "a.tsv", "a.txt"}) {
    for (const std::string word : {"x", "1", "nan", "NA", "#x", "a;b", "a,b", "\"", "sep=;", "1,5", ","}) {
      CAPTURE(word);
      const ArrayPtr cell = make_array({1, 1}, {1.125});
      const ArrayPtr row = make_array({1, 2}, {1.125, 2});
      CHECK(largest_difference(table(text_of(cell, name, {.header = word}), name), cell) == 0);
      CHECK(largest_difference(table(text_of(row, name, {.header = (word + ' ').append(word)}), name), row) == 0);
    }
    for (const Precision precision : {Precision::f32, Precision::f64}) {
      const Shape shape = precision == Precision::f32 ? Shape{2, 70001} : Shape{300, 250};
      Cells cells(shape.cells());
      for (double& cell : cells) {
        const std::uint64_t bits = random();
        cell = precision == Precision::f32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                                           : std::bit_cast<double>(bits);
      }
      const ArrayPtr array = make_array(shape, cells, precision);
      CHECK(largest_difference(table(text_of(array, name), name, precision), array) == 0);
    }
  }
}

}  // namespace
}  // namespace cnum::test
