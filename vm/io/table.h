// Matrices as text, a row a line. Errors give the cause alone; the caller adds the file's name.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "vm/io/files.h"
#include "vm/io/output_file.h"

namespace cnum::io {

// `usual_separator` is the one that the file's ending stands for; the text may show another.
ArrayPtr read_table(std::string_view text, char usual_separator, const ReadOptions& options, Backend& backend);

// `header` holds a name for each column, separated by spaces.
std::string header_line(const std::string& header, Index columns, char separator);

void write_table(OutputFile& file, const Array& array, char separator, const std::optional<std::string>& header);

}  // namespace cnum::io
