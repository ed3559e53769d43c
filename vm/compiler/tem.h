// The .tem files of the CANDY and MatCNN template libraries, each read as a script that defines one gene.
#pragma once

#include <filesystem>
#include <string_view>

#include "grammar/syntax.h"

namespace cnum::compiler {

bool is_tem_file(const std::filesystem::path& path);

// It is named after `path`, and is of the kind `tem` unless it is linear. Throws syntax::Fault.
syntax::Block parse_tem(std::string_view text, const std::filesystem::path& path);

}  // namespace cnum::compiler
