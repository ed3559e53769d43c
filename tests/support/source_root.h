#pragma once

#include <filesystem>

namespace cnum::test {

// The repository's folder. Only one small file is compiled with its path, so a compiler cache serves the other tests
// in any checkout.
std::filesystem::path source_root();

}  // namespace cnum::test
