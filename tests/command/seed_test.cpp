// Which numbers a RANDOM with no seed gets.
#include <doctest/doctest.h>

#include <iterator>
#include <set>

#include "tests/support/command_run.h"

namespace cnum::test {
namespace {

using Draws = std::vector<std::string>;

// `draw` in the script prints a number with no seed.
Draws draws_of(const std::string& script, std::vector<std::string> words = {}) {
  words.insert(words.end(), {"--precision", "f64", "-e", "proc draw\nRANDOM a 1 1\nPRINT a\nend\n" + script});
  const Outcome outcome = cnum(words);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  std::istringstream lines(outcome.out);
  return {std::istream_iterator<std::string>(lines), {}};
}

std::string seeded(const std::string& seed) { return "RANDOM b 1 1 seed=(" + seed + ")\nPRINT b\n"; }

std::size_t distinct(const Draws& draws) { return std::set(draws.begin(), draws.end()).size(); }

}  // namespace

TEST_CASE("a script that gives no seed counts 1, 2, 3, and each shared frame from its own multiple of 2^24") {
  const Workplace workplace;
  cnum({"-e", "OUTPUT 1.npy [1]\nOUTPUT 2.npy [2]"});
  const std::string idle = "frames \"*.npy\" as f split=frame\nend\n";
  CHECK(draws_of("draw\n" + idle + "frames \"*.npy\" as f split=frame\ndraw\nend\ndraw") ==
        draws_of(seeded("1") + seeded("2^24 + 2") + seeded("2^25 + 2") + seeded("2")));
}

TEST_CASE("no frame repeats another, a later loop, or a seed that is given") {
  const Workplace workplace;
  cnum({"-e", "OUTPUT 1.npy [1]\nOUTPUT 2.npy [2]"});
  const std::string loop = "frames \"*.npy\" as f split=frame\ndraw\ndraw\nend\n";
  const std::string loops =
      "proc inner\n" + loop + "end\n" + loop + loop + "draw\nframes \"*.npy\" as f split=frame\ninner\ndraw\nend\n";
  CHECK(distinct(draws_of(loops)) == 19);
  CHECK(distinct(draws_of(loops + seeded("1") + seeded("2^24 + 1"))) == 21);
}

TEST_CASE("--seed changes every automatic seed, and no other") {
  const std::string script = "repeat 20\ndraw\nend\n";
  Draws all = draws_of(script);
  for (const char* seed : {"0", "1", "2"}) {
    const Draws own = draws_of(script, {"--seed", seed});
    CHECK(own == draws_of(script, {"--seed", seed}));
    all.insert(all.end(), own.begin(), own.end());
  }
  CHECK(distinct(all) == 80);
  CHECK(draws_of(seeded("7"), {"--seed", "3"}) == draws_of(seeded("7")));
  for (const char* wrong : {"--seed=-1", "--seed=0.5", "--seed=x", "--seed=9007199254740993"})
    CHECK(cnum({wrong, "-e", "PRINT 1"}).errors.find("--seed must be a whole number") != std::string::npos);
}

}  // namespace cnum::test
