// The help, all of it made from the declarations of instructions and functions and from the library's comments.
#pragma once

#include <string>
#include <string_view>

namespace cnum {

// For --list: a line for each name.
std::string list_of_names();

// For --help NAME. Throws Error if nothing has that name.
std::string help_on(std::string_view name);

}  // namespace cnum
