#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace cnum {

inline constexpr int kInterrupted = 130;  // As shells report SIGINT.

// All that `cnum WORDS...` does. Returns the exit status: 0; 1 for an error while running; 2 for a wrong call or a
// script that does not compile, in which case nothing has run; or kInterrupted.
int run_command(const std::vector<std::string>& words, std::ostream& out, std::ostream& errors);

}  // namespace cnum
