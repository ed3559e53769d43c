// The start of a .npy file: a magic string, a version, a length, and a Python dict that describes the cells.
#pragma once

#include <cstddef>
#include <string>

#include "backends/base/array.h"
#include "vm/io/input_file.h"

namespace cnum::io {

struct NpyHeader {
  Shape shape;
  char kind = 'f';  // NumPy's letter: b for boolean, i, u or f.
  std::size_t item_bytes = 0;
  bool swapped = false;  // The byte order is not this machine's.
  bool fortran_order = false;
  Index frames = 0;  // If not 0, the length of a further, first axis. It is only written.

  bool holds_truth() const { return kind == 'b'; }
};

// Leaves `file` at the first cell. The shape is within the limits and, if the file's size is known, all there.
NpyHeader read_npy_header(InputFile& file);

// How cnum writes such an array.
NpyHeader npy_header_for(const Shape& shape, Precision precision, bool truth);
// For one from npy_header_for().
std::string npy_header_text(const NpyHeader& header);

}  // namespace cnum::io
