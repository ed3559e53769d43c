// Heavy libraries live in modules that are loaded on first use, so that a script pays only for what it touches.
#pragma once

#include <string>

namespace cnum {

// The address of `symbol` in the module of that CMake target, which lies beside the program or library that holds
// this code. The module stays loaded. Throws Error if it, or a library that it needs, is missing.
void* symbol_in_module(const std::string& module, const char* symbol);

// A pointer to a function that the module declares extern "C".
#define CNUM_IN_MODULE(module, function) reinterpret_cast<decltype(&(function))>(symbol_in_module(module, #function))

}  // namespace cnum
