// A step of the build. `embed OUTPUT NAME...` parses the library's files, and writes the source of library_files().
#include <fstream>
#include <iostream>
#include <span>
#include <sstream>

#include "grammar/packed.h"
#include "grammar/parse.h"

namespace {

// A C++ literal of any bytes.
std::string literal_of(std::string_view bytes) {
  std::ostringstream literal;
  literal << '"' << std::oct;
  for (const unsigned char byte : bytes) literal << '\\' << static_cast<int>(byte);
  return literal.str() + "\"sv";
}

}  // namespace

int main(int count, char** words) {
  if (count < 2) return 2;
  std::string entries;
  for (const char* name : std::span(words, count).subspan(2)) {
    std::ostringstream text;
    text << std::ifstream(name).rdbuf();
    try {
      entries += "      {" + literal_of(name) + ",\n       " + literal_of(text.str()) + ",\n       " +
                 literal_of(cnum::syntax::pack(cnum::syntax::parse(text.str()))) + "},\n";
    } catch (const cnum::syntax::Fault& fault) {
      std::cerr << "stdlib/" << name << ':' << fault.position.line << ':' << fault.position.column
                << ": error: " << fault.what() << '\n';
      return 1;
    }
  }
  std::ofstream source(words[1]);
  source << "#include \"stdlib/library.h\"\n\n"
            "std::span<const cnum::LibraryFile> cnum::library_files() {\n"
            "  using namespace std::string_view_literals;\n"
            "  static constexpr LibraryFile kFiles[] = {\n"
         << entries << "  };\n  return kFiles;\n}\n";
  return source.flush() ? 0 : 1;
}
