// Heavy libraries live in modules that are loaded on first use, so that a script pays only for what it touches.
#pragma once

#include <string_view>

namespace cnum::io {

// The address of `symbol` in the module `file_name`, which lies beside the program or shared library that holds this
// code. The module stays loaded. Throws Error if it, or a library that it needs, is missing.
void* symbol_in_module(std::string_view file_name, const char* symbol);

}  // namespace cnum::io
