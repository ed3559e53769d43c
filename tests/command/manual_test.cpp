// What the manual and the help show must run.
#include <doctest/doctest.h>

#include "tests/support/command_run.h"
#include "tests/support/sanitized.h"
#include "vm/instructions/catalogue.h"

namespace cnum::test {
namespace {

struct Listing {
  std::string kind;
  std::string text;
  bool follows_another = false;  // With only empty lines between.
};

std::vector<Listing> listings_in(const std::filesystem::path& page) {
  std::vector<Listing> listings;
  std::istringstream lines(contents_of(page));
  bool inside = false;
  bool just_closed = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      if (!inside) listings.push_back({line.substr(3), "", just_closed});
      just_closed = inside;
      inside = !inside;
    } else if (inside) {
      listings.back().text += line + "\n";
    } else if (!line.empty()) {
      just_closed = false;
    }
  }
  return listings;
}

}  // namespace

TEST_CASE("each cdo listing runs, and prints the text listing that follows it" * doctest::skip(kSanitized)) {
  const std::filesystem::path root = source_root();
  std::vector<std::filesystem::path> pages{root / "README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(root / "docs")) {
    if (entry.is_regular_file()) pages.push_back(entry.path());
  }
  int count = 0;
  for (const std::filesystem::path& page : pages) {
    const std::vector<Listing> listings = listings_in(page);
    for (std::size_t i = 0; i < listings.size(); ++i) {
      if (listings[i].kind != "cdo") continue;
      const Workplace workplace;
      const Outcome outcome = cnum({"-e", listings[i].text});
      INFO(page.string(), "\n", listings[i].text, outcome.errors);
      CHECK(outcome.status == 0);
      CHECK(outcome.errors.find("never read") == std::string::npos);
      if (i + 1 < listings.size() && listings[i + 1].follows_another && listings[i + 1].kind == "text") {
        CHECK(outcome.out == listings[i + 1].text);
      }
      ++count;
    }
  }
  CHECK(count > 5);
}

TEST_CASE("each instruction has a name of its own, help, and an example that runs") {
  const Workplace workplace;
  std::vector<Instruction> all = instructions();
  for (const Instruction& instruction : all) CHECK(find_instruction(instruction.name)->summary == instruction.summary);
  all.insert(all.end(), {gene_instruction(), dynamics_instruction()});
  for (const Instruction& instruction : all) {
    const Outcome outcome =
        cnum({"-e", "RANDOM a 4 5\nRANDOM b 4 5\nOUTPUT photo.png a", "-e", std::string(instruction.example)});
    INFO(instruction.example, "\n", outcome.errors);
    CHECK(outcome.status == 0);
    const std::string help = cnum({"--help", std::string(instruction.name)}).out;
    for (const Parameter& option : instruction.options)
      CHECK(help.find(std::string(option.name) + "=") != std::string::npos);
  }
}

}  // namespace cnum::test
