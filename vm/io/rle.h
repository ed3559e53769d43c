// The run-length format of Golly and other Life programs. Errors give the cause alone; the caller adds the file's name.
#pragma once

#include "vm/io/files.h"
#include "vm/io/output_file.h"

namespace cnum::io {

// A truth image; or, if the file spells its states as . A B ..., their numbers.
Contents read_rle(std::string_view text, Precision precision, Backend& backend);

// Cells are states from 0 to 255, and -1 is dead too.
void write_rle(OutputFile& file, const Array& array, const std::optional<std::string>& rule);

}  // namespace cnum::io
