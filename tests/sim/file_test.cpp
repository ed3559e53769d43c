// Machines that a file describes.
#include "tests/sim/costs.h"

namespace cnum::test {
namespace {

const std::string kChip = R"toml(shape = [4, 4]
clock = 1e6
word = 8
registers = 128
readout = "bits / 2"
[constants]
carry = 3
[terms]
addition = "carry * bits"
[prices]
other = 1
add = "addition + 1"
hop = "10 * (abs(down) + ceil(abs(right) / 2))"
divide = false
)toml";

std::string replaced(std::string text, const std::string& part, const std::string& other) {
  REQUIRE(text.find(part) != std::string::npos);
  return text.replace(text.find(part), part.size(), other);
}

TEST_CASE("a file's formulas are the prices") {
  const Workplace workplace;
  workplace.write("chip.toml", kChip);
  const std::string script = "NEW a 4 4\nb = a + a\nb = a[1,0]\nb = a / a\nOUTPUT b.npy b\nOUTPUT t.npy (b > 0)";
  const nlohmann::json report = costs_of(script, "chip.toml");
  const nlohmann::json& lines = report["statements"];
  CHECK(report["pes"] == 16);
  CHECK(lines[1]["cycles"] == 3 * 8 + 1 + 1);  // The result is copied to its place.
  CHECK(lines[1]["machine_seconds"].get<double>() == doctest::Approx(26e-6).scale(0));
  CHECK(lines[2]["communication_seconds"].get<double>() == doctest::Approx(10e-6).scale(0));
  CHECK(lines[3]["host_seconds"].get<double>() == doctest::Approx(16 * (1 + 2 * 4) * 1e-6).scale(0));
  CHECK(lines[3]["warnings"][0].get<std::string>().find("no 'divide'") != std::string::npos);
  CHECK(lines[4]["load_seconds"].get<double>() == doctest::Approx(16 * 4e-6).scale(0));
  CHECK(lines[5]["load_seconds"].get<double>() == doctest::Approx(16 * 0.5e-6).scale(0));

  const nlohmann::json changed = costs_of(script, "chip.toml,carry=1,clock=2e6")["statements"][1];
  CHECK(changed["machine_seconds"].get<double>() == doctest::Approx(5e-6).scale(0));
}

TEST_CASE("with no divider, a division by a number and the making of weights still stay off the host") {
  const Workplace workplace;
  workplace.write("chip.toml", kChip);
  CHECK(last_cost("NEW a 4 4\nb = stencil([1 2 1] / 4, a) / 2", "chip.toml")["host_seconds"] == 0);
  CHECK(cnum({"--machine", "chip.toml", "--execute-pes", "-e", "NEW a 1 1 fill=3\nPRINT (a / 4)"}).out == "[0.75]\n");
}

TEST_CASE("the command line cannot set a constant that the file has put out of use") {
  const Workplace workplace;
  workplace.write("chip.toml", "like = 'scamp5'\n[analogue]\nunit = 100");
  CHECK(cnum({"--machine", "chip.toml", "-e", "PRINT 1"}).status == 0);
  CHECK(cnum({"--machine", "chip.toml,unit=30", "-e", "PRINT 1"}).errors.find("no formula reads") != std::string::npos);
}

TEST_CASE("a copy of a built-in machine's file, or one like it, costs the same but is never validated") {
  const Workplace workplace;
  const std::string script = "NEW a 16 16\nSTACK (a < 1) (a > 1) p\nHOPFIELD_TRAIN p net";
  std::filesystem::copy(source_root() / "backends/sim/machines/hap.toml", "copy.toml");
  workplace.write("a,b:c.TOML", "like = 'hap'\nshape = [64, 64]");
  const nlohmann::json expected = last_cost(script, "hap:4096");
  CHECK(expected["basis"] == "validated");
  for (const char* machine : {"copy.toml:4096", "a,b:c.TOML"}) {
    CHECK(last_cost(script, machine)["cycles"] == expected["cycles"]);
    CHECK(last_cost(script, machine)["basis"] == "extrapolated");
  }
}

TEST_CASE("a file with a byte-order mark and CR LF is the same machine") {
  const Workplace workplace;
  std::string text = "\xEF\xBB\xBF";
  for (const char letter : kChip) text += letter == '\n' ? "\r\n" : std::string(1, letter);
  workplace.write("chip.toml", text);
  CHECK(last_cost("NEW a 4 4\nb = a + a", "chip.toml")["cycles"] == 26);
}

TEST_CASE("a wrong or missing key is an error with its line") {
  const Workplace workplace;
  const std::vector<std::array<std::string, 3>> cases{
      {"word = 8\n", "", ":1: the key word is missing"},
      {"other = 1\n", "", ":10: the key write is missing from [prices]"},
      {"word = 8", "wrod = 8", ":3: there is no key 'wrod'"},
      {"other =", "others =", ":11: there is no key 'others' in [prices]"},
      {"[terms]", "[term]", ":8: there is no key 'term'"},
      {"word = 8", "word = 8.5", ":3: word must be a whole number from 1 to 64"},
      {"word = 8", "word = true", ":3: word must be a number"},
      {"word = 8", "word = 2026-01-01", ":3: word must be a number"},
      {"word = 8", "word = 'bits'", ":3: word cannot depend on bits"},
      {"word = 8", "word = 8\nword = 9", ":4: "},
      {"word = 8", "word 8", ":3: "},
      {"clock = 1e6", "clock = -1", ":2: clock must be positive"},
      {"clock = 1e6", "clock = inf", ":2: clock must be at most"},
      {"[4, 4]", "16", ":1: shape must be a list"},
      {"[4, 4]", "[]", ":1: shape must be a list"},
      {"[4, 4]", "[4, 0]", ":1: shape must be a whole number"},
      {"[4, 4]", "[65536, 65536]", ":1: shape has more than 2^30"},
      {"[4, 4]", "['size']", ":1: shape reads size"},
      {"[4, 4]", "'given'", ":1: the key sizes is missing"},
      {"addition + 1", "addition +", ":12: add is wrong at character"},
      {"addition + 1", "adition", ":12: add reads 'adition'"},
      {"addition + 1", "stencil(1, 2)", ":12: add is wrong at character 1 of its formula: a formula has no function"},
      {"addition + 1", "bits[0,1]", ":12: add is wrong"},
      {"addition + 1", "4 - bits", ":12: add must be from 0 to 1e+18, but is -4 where bits = 8"},
      {"carry * bits", "addition", ":9: addition depends on itself"},
      {"[prices]", "unused = 'x'\n[prices]", ":10: unused reads 'x'"},
      {"carry = 3", "carry = 3\ncary = 2", ":8: cary is a constant that no formula reads"},
      {"carry = 3", "bits = 3", ":7: bits is a name already"},
      {"word = 8", "word = 8\nlike = 'cray'", ":4: like must be one of"},
      {"word = 8", "word = 8\nmethods = 'cray'", ":4: methods must be one of"},
      {"word = 8", "word = 8\nanalogue = 7", ":4: analogue must be a table"},
      {"[prices]", "[analogue]\nregisters = 7\n[prices]", ":10: the key range is missing from [analogue]"},
      {"word = 8", "word = 8\n#" + std::string(40000, '-'), ": a machine's file is limited to 32 KiB"},
  };
  for (const auto& [part, other, message] : cases) {
    workplace.write("chip.toml", replaced(kChip, part, other));
    const Outcome outcome = cnum({"--machine", "chip.toml", "-e", "PRINT 1"});
    INFO(outcome.errors);
    CHECK(outcome.status == 2);
    const std::string expected = "chip.toml" + message;
    CHECK_MESSAGE(outcome.errors.find(expected) != std::string::npos, expected);
  }
  CHECK(cnum({"--machine", "none.toml", "-e", "PRINT 1"}).errors.find("cannot read none.toml") != std::string::npos);
}

TEST_CASE("a price that goes wrong only in a run names its line then") {
  const Workplace workplace;
  workplace.write("chip.toml", replaced(kChip, "addition + 1", "10 - bits"));
  const Outcome outcome = cnum({"--machine", "chip.toml", "-e", "NEW a 4 4\nb = a + a wordbits=12"});
  CHECK(outcome.status == 1);
  CHECK(outcome.errors.find("chip.toml:12: add must be from 0") != std::string::npos);
}

TEST_CASE("the manual's machines are short, and run") {
  const Workplace workplace;
  const std::string page = contents_of(source_root() / "docs/machines.md");
  int count = 0;
  for (std::size_t at = 0; (at = page.find("```toml\n", at)) != std::string::npos; ++count) {
    at += 8;
    const std::string text = page.substr(at, page.find("```", at) - at);
    CHECK(std::ranges::count(text, '\n') < 20);
    workplace.write("chip.toml", text);
    CHECK(last_cost("NEW a 64 64\nb = laplace(a)", "chip.toml")["compute_seconds"] > 0);
  }
  CHECK(count == 2);
}

}  // namespace
}  // namespace cnum::test
