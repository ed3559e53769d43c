#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <string>
#include <vector>

#include "tests/support/scratch_folder.h"
#include "vm/io/files.h"

namespace cnum::test {

using Path = std::filesystem::path;
using Cells = std::vector<double>;  // Channel after channel, each row by row.

ArrayPtr make_array(const Shape& shape, const Cells& cells, Precision precision = Precision::f32);
ArrayPtr read(const Path& file, const io::ReadOptions& options = {});
Cells cells_of(const ArrayPtr& array);

// Infinite if the shapes differ, or only one of two cells is NaN.
double largest_difference(const ArrayPtr& a, const ArrayPtr& b);

// The text of the Error that `work` throws, or "no error".
std::string error_of(const std::function<void()>& work);

// What `work` and the libraries under it write to that file descriptor.
std::string output_on(int descriptor, const std::function<void()>& work);

// In order of name.
std::vector<Path> files_in(const Path& folder);

// The folder that `fixtures.py make` has filled, and the values that it expects of a file there.
const Path& fixtures();
ArrayPtr expected_of(const Path& fixture);

// Runs `fixtures.py decode`.
void decode_with_python(const Path& folder);

}  // namespace cnum::test

#define CHECK_HOLDS(text, part)                                                 \
  do {                                                                          \
    const std::string whole = (text);                                           \
    CHECK_MESSAGE(whole.find(part) != std::string::npos, whole, " | ", (part)); \
  } while (false)
