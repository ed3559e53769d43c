#include "tests/support/source_root.h"

std::filesystem::path cnum::test::source_root() { return CNUM_SOURCE_DIR; }
