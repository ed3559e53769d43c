#include "grammar/packed.h"

#include <doctest/doctest.h>

#include "grammar/parse.h"
#include "stdlib/library.h"

TEST_CASE("the library's packed syntax is that of its text") {
  using namespace cnum::syntax;
  REQUIRE(!cnum::library_files().empty());
  for (const cnum::LibraryFile& file : cnum::library_files()) {
    const std::string parsed = pack(parse(file.text));
    CHECK(pack(unpack(file.syntax)) == parsed);
    CHECK(unpack(file.syntax).statements.back().position.line == parse(file.text).statements.back().position.line);
  }
}
