// No text crashes the compiler: seeded damage to the project's own scripts gives a program or a located error.
// The test has its full force in the build with sanitizers. CNUM_MUTATIONS asks for a longer run.
#include <doctest/doctest.h>

#include <random>

#include "grammar/parse.h"
#include "tests/support/command_run.h"
#include "vm/bytecode/disassembler.h"
#include "vm/compiler/compiler.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/functions.h"

namespace cnum::test {
namespace {

std::vector<std::string> dictionary() {
  std::vector<std::string> words{"(",    ")",   "[",     "]",  "[]",       "{",    "}",        "{{", "<",
                                 ">",    "\"",  "'",     "=",  ":",        ";",    ",",        "--", "\n",
                                 "\r\n", "\r",  "\\",    "$",  "$1",       "$p",   "y=",       "?",  "-1",
                                 "0",    "1e9", "1e999", ".5", "\xC3\xA9", "\xFF", "\xE2\x82", "%",  "as"};
  words.emplace_back(1, '\0');
  for (const std::string_view keyword : syntax::kKeywords) words.push_back("\n" + std::string(keyword) + " ");
  for (const Instruction& instruction : instructions()) words.push_back("\n" + std::string(instruction.name) + " ");
  for (const Parameter& option : gene_instruction().options) words.push_back(" " + std::string(option.name) + "=");
  for (const Function& function : functions()) words.push_back(std::string(function.name) + "(");
  return words;
}

class Mutator {
 public:
  Mutator() {
    for (const char* folder : {"tests/scripts", "cdo-scripts"}) {
      for (const std::string& name : scripts_under(folder)) scripts_.push_back(without_comments(contents_of(name)));
    }
  }

  std::string mutant(unsigned seed) {
    random_.seed(seed);
    std::string text = any_of(scripts_);
    for (std::size_t edits = 1 + below(3); edits > 0; --edits) {
      std::size_t at = below(text.size() + 1);
      // Whole words and lines keep the syntax more often, and so reach the checker.
      const char border = "\n  "[below(3)];
      const auto next_border = [&](const std::string& in, std::size_t from) {
        return std::min(in.find(border, from), in.size());
      };
      const std::string& donor = below(2) == 0 ? text : any_of(scripts_);
      const std::size_t from = next_border(donor, below(donor.size() + 1));
      const std::string piece = donor.substr(from, next_border(donor, from + 1) - from);
      switch (below(6)) {
        case 0:
          text.insert(at, any_of(words_));
          break;
        case 1:
          text.erase(at, below(8) == 0 ? text.size() : 1 + below(4));
          break;
        default:
          at = next_border(text, at);
          text.replace(at, below(3) == 0 ? 0 : next_border(text, at + 1) - at, below(4) == 0 ? "" : piece);
      }
    }
    return text;
  }

 private:
  static std::string without_comments(const std::string& script) {
    std::istringstream lines(script);
    std::string text;
    for (std::string line; std::getline(lines, line);) text += line.substr(0, line.find("-- ")) + "\n";
    return text;
  }

  std::size_t below(std::size_t count) { return random_() % count; }
  const std::string& any_of(const std::vector<std::string>& list) { return list[below(list.size())]; }

  std::vector<std::string> scripts_;
  std::vector<std::string> words_ = dictionary();
  std::mt19937 random_;
};

}  // namespace

TEST_CASE("mutated scripts compile or are refused") {
  const Workplace workplace;
  workplace.write("ip.cdo", "def edge z=-1\n");  // Spares each mutant the time of parsing the whole library.
  const char* asked = std::getenv("CNUM_MUTATIONS");
  const unsigned count = asked != nullptr ? std::stoul(asked) : 4000;
  Mutator mutator;
  unsigned compiled = 0;
  for (unsigned seed = 0; seed < count; ++seed) {
    const std::string text = mutator.mutant(seed);
    INFO("seed ", seed, ":\n", text);
    try {
      compiled += disassemble(compile({"mutant", text}, {})).empty() ? 0 : 1;
    } catch (const ScriptError& error) {
      CHECK(std::string(error.what()).find(": error: ") != std::string::npos);
    }
  }
  CHECK(compiled > count / 20);
  CHECK(compiled < count / 2);
}

}  // namespace cnum::test
