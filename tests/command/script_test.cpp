// Runs scripts that carry their expectations in comments:
//
//   -- expect: TEXT                 the next line of standard output; all of it must be expected
//   -- expect error: TEXT           the script does not compile, with TEXT in an error on this line
//   -- expect run error: TEXT       it fails on this line while running
//   -- expect warning: TEXT         this line gives the run's one warning, which holds TEXT
//   -- expect message: TEXT         standard error also holds TEXT
//   -- expect file: NAME            it writes that file
//   -- run: build/cnum WORDS...     the command, from the repository's root, if it is more than the script's name
#include <doctest/doctest.h>

#include <optional>

#include "tests/support/command_run.h"

namespace cnum::test {
namespace {

struct Expectations {
  std::vector<std::string> command;
  int status = 0;
  std::string out;
  std::string error_place;
  std::string error_text;
  std::vector<std::string> messages;
  std::vector<std::string> files;
};

std::optional<std::string> after(const std::string& line, const std::string& marker) {
  const std::size_t at = line.find("-- " + marker + ": ");
  if (at == std::string::npos) return std::nullopt;
  return line.substr(at + marker.size() + 5);
}

Expectations expectations_in(const std::string& script) {
  Expectations expected{.command = {script}};
  std::istringstream text(contents_of(script));
  int number = 0;
  for (std::string line; std::getline(text, line);) {
    ++number;
    if (const auto out = after(line, "expect")) expected.out += *out + "\n";
    if (const auto message = after(line, "expect message")) expected.messages.push_back(*message);
    if (const auto file = after(line, "expect file")) expected.files.push_back(*file);
    for (const auto& [marker, status] :
         {std::pair("expect error", 2), std::pair("expect run error", 1), std::pair("expect warning", 0)}) {
      if (const auto error = after(line, marker)) {
        expected.status = status;
        expected.error_place = script + ":" + std::to_string(number) + ":";
        expected.error_text = *error;
      }
    }
    if (const auto command = after(line, "run")) {
      std::istringstream words(*command);
      expected.command.assign(++std::istream_iterator<std::string>(words), {});
    }
  }
  return expected;
}

void check_script(const std::string& script, std::string_view backend) {
  const Workplace workplace;
  Expectations expected = expectations_in(script);
  expected.command.insert(expected.command.begin(), {"-b", std::string(backend)});
  const Outcome outcome = cnum(expected.command);
  INFO(script, " on ", std::string(backend), "\n", outcome.errors);

  const bool expects_something = expected.status != 0 || !expected.out.empty() || !expected.files.empty();
  CHECK(expects_something);
  CHECK(outcome.status == expected.status);
  CHECK(outcome.out == expected.out);
  if (expected.error_place.empty()) {
    CHECK(outcome.errors.empty());
  } else {
    // The first line only: the next one echoes the expectation itself.
    const std::string error = outcome.errors.substr(0, outcome.errors.find('\n'));
    CHECK(error.starts_with(expected.error_place));
    CHECK(error.find(expected.error_text) != std::string::npos);
    CHECK(error.find(expected.status == 0 ? ": warning: " : ": error: ") != std::string::npos);
    CHECK(outcome.errors.find(": warning: ", error.size()) == std::string::npos);
  }
  for (const std::string& message : expected.messages) CHECK(outcome.errors.find(message) != std::string::npos);
  for (const std::string& file : expected.files) CHECK(!contents_of(file).empty());
}

}  // namespace

TEST_CASE("script tests, on every back end") {
  const std::vector<std::string> scripts = scripts_under("tests/scripts");
  REQUIRE(!scripts.empty());
  for (const std::string& script : scripts) {
    for (const std::string_view backend : {"ref", "cpu", "mc", "cuda-emu"}) check_script(script, backend);
  }
}

}  // namespace cnum::test
