#pragma once

#include <filesystem>
#include <string>

namespace cnum::tables {

// The overall table of the paper on GLiTCH, as Markdown, with what the example scripts in that folder cost.
std::string overall_table(const std::filesystem::path& examples);

}  // namespace cnum::tables
