// The NumberMachine against the bytecode, which runs alone when there is a report.
#include <doctest/doctest.h>

#include "tests/runtime/bench.h"

namespace cnum::testing {
namespace {

class StatementLog final : public Observer {
 public:
  bool wants_images() const override { return false; }
  void on_statement(std::string_view name, std::string_view /*file*/, int line) override {
    text += fmt::format("{}:{} ", name, line);
    if (--left == 0) throw Error("the watcher has seen enough");
  }
  std::int64_t on_moment(const Moment& /*moment*/) override { return kAtTheEnd; }
  void on_remark(std::string_view /*text*/) override {}
  void on_show(std::string_view /*title*/, const std::function<ArrayPtr()>& /*image*/) override {}

  std::string text;
  int left = 150;
};

class NumberScripts : Dice {
 public:
  using Dice::Dice;

  std::string script() {
    std::string text = "param k = 2\nm = [1 0.1 3; 4 5 6] + 0\na = count(m > 2)\nb = at(m, 0, 1)\nc = 1 < 2\n";
    for (; procs_ < 2; ++procs_)
      text += fmt::format("proc p{} a b m\nif a != 3\nc = 5\nend\n{}end\n", procs_, block(1));
    return text + block(3) + block(3);
  }

 private:
  std::string name() { return one_of({"a", "b", "c"}); }

  std::string expression(int depth) {
    if (below(150) == 0) return one_of({"m", "$2", "\"text\"", "at(m, 2, 0)", "at(m, 0, 0.5)", "width(a)"});
    if (depth == 0) {
      return below(2) == 0 ? name()
                           : one_of({"0", "1", "2", "7", "(-6)", "(-0)", "0.3", "1e300", "k", "$1", "height(m)",
                                     "width(m)", "channels(m)", "at(m, 0, 1)", "at(m > 2, 1, 1)", "at(m, 1, 2, 0)",
                                     "at([1 2], 0, 1)", "9007199254740992"});
    }
    const std::string a = expression(below(depth));
    const std::string b = expression(below(depth));
    switch (below(7)) {
      case 0:
        return fmt::format("({}({}))",
                           one_of({"-", "not ", "abs", "sat", "sign", "sqrt", "exp", "log", "tanh", "sigmoid", "sin",
                                   "cos", "floor", "round", "bipolar", "sum"}),
                           a);
      case 1:
        return fmt::format("{}({}, {}, {})", one_of({"min", "max", "clamp"}), a, b, expression(1));
      case 2:
        return fmt::format("({} ? {} : {})", expression(1), a, b);
      case 3:
        return fmt::format("({} {} {})", a, one_of({"<", "<=", ">", ">=", "==", "!=", "and", "or"}), b);
      default:
        return fmt::format("({} {} {})", a, one_of({"+", "+", "-", "*", "/", "%", "%", "^"}), b);
    }
  }

  std::string statement(int depth) {
    const std::string inner = depth > 0 ? block(depth - 1) : "";
    const std::string value = expression(below(4));
    const std::string own = fmt::format("n{}", ++names_);
    switch (depth > 0 ? below(12) : 6 + below(6)) {
      case 0:
        return fmt::format("repeat {}{}\n{}end\n",
                           one_of({"0", "2", "3", "$1", "sum(2)", "(c > 0) + 1", "k - (a == 1) / 2"}),
                           one_of({"", " as a", " as i"}), inner);
      case 1:
        return fmt::format("{0} = 0\nwhile {0} < 3\n{0} = {0} + 1\n{1}if {2}\nbreak\nend\nend\n", own, inner, value);
      case 2:
        return fmt::format("if {}\n{}end\n", value, inner);
      case 3:
        return fmt::format("if {}\n{}else if c\nb = 4\nelse\n{}end\n", value, inner, block(0));
      case 4:
        return fmt::format("{0}:\n{1}jump {0} 2\n", own, inner);
      case 5:
        return fmt::format("where m > 3\n{}m = {}\nend\n", inner, value);
      case 6:
        return fmt::format("PRINT ({})\n", value);
      case 7:
      case 8:
        if (procs_ > 0) return fmt::format("p{} {} ({}) m\n", below(procs_), name(), value);
        [[fallthrough]];
      default:
        return fmt::format("{} = {}\n", name(), value);
    }
  }

  std::string block(int depth) {
    std::string text;
    for (int left = 1 + below(3); left > 0; --left) text += statement(depth);
    return text;
  }

  int procs_ = 0;
  int names_ = 0;
};

std::string outcome_of(const std::string& script, bool reports, bool is_watched) {
  Bench bench;
  StatementLog log;
  bench.reports = reports;
  bench.observer = is_watched ? &log : nullptr;
  const std::string printed = bench.run(script);
  return printed + bench.registers() + log.text;
}

TEST_CASE("random scripts on numbers give the bytecode's bits, flags, errors and statements") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    const std::string script = NumberScripts(seed).script();
    INFO(script);
    REQUIRE(outcome_of(script, false, seed % 2 == 0) == outcome_of(script, true, seed % 2 == 0));
  }
}

TEST_CASE("remainders are those of the definition, also where the quotient rounds to a whole number") {
  const std::string script =
      "repeat 400 as i\nb = 10 ^ (9 * sin(i)) * (i % 9 - 1)\na = b * round(cos(i) * 10 ^ (i % 18))\n"
      "r = a % b\ns = a % 3\nt = (i + 0.1) % b\nPRINT r s t\nend\n";
  CHECK(outcome_of(script, false, false) == outcome_of(script, true, false));
}

TEST_CASE("recursion ends, or fails, as in the bytecode") {
  for (const std::string last : {"r = 1", "PRINT n\nr = 1", "r = at([1], n + 1, 0)", "f n r"}) {
    const std::string script =
        "proc f n r\nif n < 2\n" + last + "\nelse\nf (n - 1) a\nf (n - 2) b\nr = a + b\nend\nend\nf 7 x\nPRINT x\n";
    CHECK(outcome_of(script, false, false) == outcome_of(script, true, false));
  }
  for (const int depth : {999, 1000}) {
    const std::string script = fmt::format("proc f n\nif n > 0\nf (n - 1)\nend\nend\nf {}\n", depth);
    CHECK(outcome_of(script, false, false) == outcome_of(script, true, false));
  }
}

// The bytecode checks for an interrupt at each statement, and the machine only now and then.
TEST_CASE("loops on numbers stay in the machine, and can be interrupted") {
  for (const std::string body :
       {"s = s + sqrt(i) % 7", "s = s + at(m, 0, i % width(m)) * $1", "twice (i + 1) s", "repeat 2\ns = s + 1\nend",
        "j = 0\nwhile j < 2\nj = j + 1\nend", "if i < 0\nPRINT i\nend", "again:\njump again 2"}) {
    const std::string script =
        "proc twice a b\nc = 2 * a\nb = c\nend\nm = [1 2] + 0\ns = 0\nrepeat 5000 as i\n" + body + "\nend\n";
    INFO(script);
    Bench bench;
    CHECK(bench.run(script) == "");
    CHECK(bench.checks < 200);
    bench.interrupt_at = bench.checks + 15;
    CHECK_THROWS_AS(bench.run(script), Interrupted);
    CHECK(number_in(bench.state.registers.at("i")) < 4999);
  }
}

}  // namespace
}  // namespace cnum::testing
