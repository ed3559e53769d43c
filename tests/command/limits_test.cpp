// Each stated limit: input at it works, and input past it gets a short error.
#include <doctest/doctest.h>

#include "grammar/parse.h"
#include "tests/support/command_run.h"
#include "vm/compiler/sources.h"
#include "vm/runtime/run.h"

namespace cnum::test {
namespace {

std::string times(std::size_t count, const std::string& text) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

void check_refused(const Outcome& outcome, int status, const std::string& cause) {
  CHECK(outcome.status == status);
  CHECK(outcome.errors.find(cause) != std::string::npos);
  CHECK(outcome.errors.size() < 10'000);
}

}  // namespace

TEST_CASE("nesting") {
  struct Nest {
    std::string head, open, core, close;
  };
  const std::vector<Nest> nests{
      {"a = ", "(", "1", ")"},        {"a = ", "abs(", "1", ")"},        {"a = ", "- ", "1", ""},
      {"a = ", "not ", "1", ""},      {"a = ", "1 ^ ", "1", ""},         {"a = ", "0 ? 0 : ", "1", ""},
      {"a = ", "\"{", "1", "}\""},    {"b = 0\na = ", "b[0,", "0", "]"}, {"", "if 1\n", "", "end\n"},
      {"", "where 1\n", "", "end\n"},
  };
  for (const Nest& nest : nests) {
    INFO(nest.open);
    const auto run = [&](std::size_t depth) {
      return cnum({"-e", nest.head + times(depth, nest.open) + nest.core + times(depth, nest.close)});
    };
    CHECK(run(syntax::kMaxNesting).status == 0);
    check_refused(run(syntax::kMaxNesting + 1), 2, "nested too deeply");
    check_refused(run(100'000), 2, "nested too deeply");
  }
}

TEST_CASE("a long expression or a long chain of else if is not nesting") {
  CHECK(cnum({"-e", "a = [1 2]\nPRINT (a" + times(20'000, " + a") + ")"}).out == "[20001 40002]\n");
  CHECK(cnum({"-e", "if 0\n" + times(2'000, "else if 0\n") + "else\nPRINT 1\nend"}).out == "1\n");
}

TEST_CASE("calls") {
  const auto recurse = [](std::size_t depth) {
    return cnum({"-e", "proc p n\nif n > 1\np (n - 1)\nend\nend\np " + std::to_string(depth)});
  };
  CHECK(recurse(kMaxCallDepth).status == 0);
  check_refused(recurse(kMaxCallDepth + 1), 1, "more calls");
}

TEST_CASE("includes") {
  const Workplace workplace;
  constexpr int kLast = compiler::kMaxIncludeDepth + 1;
  for (int i = 0; i < kLast; ++i)
    workplace.write(std::to_string(i) + ".cdo", "include " + std::to_string(i + 1) + ".cdo");
  workplace.write(std::to_string(kLast) + ".cdo", "include 1.cdo\nPRINT 1");
  CHECK(cnum({"1.cdo"}).out == "1\n");
  check_refused(cnum({"0.cdo"}), 2, "includes are nested too deeply");
}

TEST_CASE("a script's size") {
  const Workplace workplace;
  workplace.write("over.cdo", std::string(kMaxScriptBytes + 1, '\n'));
  check_refused(cnum({"over.cdo"}), 2, "over.cdo");
  check_refused(cnum({"-e", "include /dev/zero"}), 2, "/dev/zero");
}

TEST_CASE("an expression's size") {
  const std::string script = "NEW m 255 255 fill=2\nu = [1]\nx = stencil(m, u[]" + times(20, " * u") + ")";
  check_refused(cnum({"-e", script}), 1, "the expression is too long");
}

}  // namespace cnum::test
