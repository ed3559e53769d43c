// NumPy's .npy files. Errors give the cause alone; the caller adds the file's name.
#pragma once

#include <functional>
#include <span>

#include "vm/io/files.h"
#include "vm/io/npy_header.h"
#include "vm/io/output_file.h"

namespace cnum::io {

Contents read_npy(InputFile& file, Precision precision, Backend& backend);

void write_npy(OutputFile& file, const Array& array, bool truth);

// The cells alone, in the file's order. The array may be a rectangle of what the header describes.
using CellSource = std::function<void(std::span<std::byte>)>;
using CellSink = std::function<void(std::span<const std::byte>)>;
void read_npy_cells(const NpyHeader& header, Array& array, const CellSource& source);
void write_npy_cells(const NpyHeader& header, const Array& array, const CellSink& sink);

}  // namespace cnum::io
