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

// The one that a file's ending stands for.
char separator_for(const std::filesystem::path& table);

// A field that no reader takes for a value or a formula.
std::string text_field(std::string text, char separator);

// What a file with no header needs before these lines, lest the first be taken for names; mostly nothing.
std::string guard_before(std::string_view lines, Index columns, char separator);

// `header` holds a name for each column, separated by spaces.
std::string header_line(const std::string& header, Index columns, char separator);

void write_table(OutputFile& file, const Array& array, char separator, const std::optional<std::string>& header);

}  // namespace cnum::io
