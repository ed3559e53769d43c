// NumPy's .npy files. Errors give the cause alone; the caller adds the file's name.
#pragma once

#include "vm/core/backend.h"
#include "vm/io/input_file.h"
#include "vm/io/output_file.h"

namespace cnum::io {

ArrayPtr read_npy(InputFile& file, Precision precision, Backend& backend);

void write_npy(OutputFile& file, const Array& array);

}  // namespace cnum::io
