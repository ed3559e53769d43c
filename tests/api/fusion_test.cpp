// A loop that runs as one network, or that drops its temporaries, leaves what its statements would if written out.
#include <cnum/cnum.h>
#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "tests/support/sanitized.h"

namespace {

using cnum::Machine;

struct Loop {
  std::string before;
  std::string body;
  int rounds = 20;
  bool names_counter = false;

  std::string text() const {
    return before + "repeat " + std::to_string(rounds) + (names_counter ? " as i\n" : "\n") + body + "end\n";
  }

  std::string written_out() const {
    std::string all = before;
    for (int round = 0; round < rounds; ++round)
      all += (names_counter ? "i = " + std::to_string(round) + "\n" : "") + body;
    return all;
  }
};

bool is_same(double a, double b) {
  return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b) || (std::isnan(a) && std::isnan(b));
}

bool is_same(const cnum::Register& a, const cnum::Register& b) {
  if (a.index() != b.index()) return false;
  if (const auto* number = std::get_if<double>(&a)) return is_same(*number, std::get<double>(b));
  const auto& ours = std::get<cnum::Cells>(a);
  const auto& theirs = std::get<cnum::Cells>(b);
  const auto same_cells = [&]<class Cells>(const Cells& cells) {
    return std::ranges::equal(cells, std::get<Cells>(theirs.values), [](double x, double y) { return is_same(x, y); });
  };
  return ours.truth == theirs.truth && ours.channels == theirs.channels && std::visit(same_cells, ours.values);
}

// The rounds that ran as networks, in all loops.
int fused_rounds(const Machine& machine) {
  int rounds = 0;
  const auto report = nlohmann::json::parse(machine.report());
  for (const auto& statement : report.at("statements")) {
    if (statement.at("name") == "repeat" && statement.contains("path")) rounds += statement.at("steps").get<int>();
  }
  return rounds;
}

// Gives fused_rounds().
int compare(const Loop& loop, cnum::Options options = {.backend = "cpu"}) {
  INFO(loop.text());
  std::ostringstream printed;
  std::ostringstream expected;
  std::ostringstream warnings;
  options.warnings = &warnings;
  options.out = &printed;
  Machine fused(options);
  fused.run(loop.text());
  options.out = &expected;
  Machine plain(options);
  plain.run(loop.written_out());
  CHECK(printed.str() == expected.str());
  REQUIRE(fused.registers() == plain.registers());
  for (const std::string& name : plain.registers()) CHECK_MESSAGE(is_same(fused.get(name), plain.get(name)), name);

  // Apart, as a report may change the way that the VM takes.
  options.report = true;
  Machine reporting(options);
  reporting.run(loop.text());
  return fused_rounds(reporting);
}

class LoopWriter {
 public:
  explicit LoopWriter(unsigned seed) : random_(seed) {}

  Loop loop() {
    const std::string size =
        pick({"1 1", "1 37", "41 3", "9 20", "33 70", "33 70", "130 131", "70 600", "1100 20", "9 20 channels=3"});
    Loop loop{.rounds = 10 + below(14), .names_counter = below(4) == 0};
    loop.before = "proc blend p q\nr = p - q[0,1]" + (usual_ = boundary()) + "\nq = min(q, r)\nend\nn = 1\n";
    for (const std::string name : {"a", "b", "c", "k"}) {
      loop.before.append("RANDOM ")
          .append(name)
          .append(" ")
          .append(name == "k" ? size.substr(0, size.find(" ch")) : size)
          .append("\n");
    }
    loop.before += pick({"", "", "b = b > 0\n", "a = a > 0\nb = b > 0\nc = c > 0\n", "a = a * 1e-38\nb = b * 1e-308\n",
                         "c = c > 0.98 ? sqrt(-c) : c < -0.98 ? c / 0 : c\n"});
    loop.before += "t = " + expression(1) + " + a\n";
    for (int count = 1 + below(3); count > 0; --count) loop.body += statement(2);
    if (below(4) == 0) loop.body += pick({"n = n + 1\n", "n = sum(a > 0)\n", "n = n * 2 % 7\n", "n = n * 0.9\n"});
    if (loop.names_counter) loop.body = pick({"", "n = 2 * i + 3\n"}) + loop.body;
    return loop;
  }

 private:
  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }
  std::string pick(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }
  std::string target() { return pick({"a", "b", "c"}); }
  std::string image() { return pick({"a", "b", "c", "k", "t"}); }

  std::string boundary() {
    return pick({"", " boundary=1", " boundary=-0.5", " boundary=periodic", " boundary=zeroflux", " boundary=nearest",
                 " boundary=zeroflux left=1", " top=periodic bottom=periodic right=nearest"});
  }

  std::string expression(int depth) {
    if (depth == 0)
      return below(5) > 0 && !is_first_
                 ? image()
                 : pick({"a", "b", "0.3", "2", "n", "row()", "col()", "(a + random())", "(b * normal())"});
    std::string a = expression(depth - 1);
    const std::string b = expression(depth - 1);
    if (std::exchange(is_first_, false)) return a;
    switch (below(8)) {
      case 0:
        return image() + pick({"[0,1]", "[-1,0]", "[1,-1]", "[-2,1]"});
      case 1:
        return "stencil(" + pick({"[0 1 0; 1 -4 1; 0 1 0] / 8", "[.1 .2 .3]", "[1 1 1; 1 0 1; 1 1 1]"}) + ", " +
               image() + pick({"", "", "[] - a", " * " + a}) + ")";
      case 2:
        return pick({"sat(", "abs(", "sin(", "tanh(", "exp(", "floor(", "(not "}) + a + ")";
      case 3:
        return "(" + a + " ? " + b + " : " + image() + ")";
      case 4:
        return "(" + a + pick({" > ", " == ", " and ", " or ", " ^ ", " % "}) + b + ")";
      default:
        return "(" + a + pick({" + ", " - ", " * ", " / "}) + b + ")";
    }
  }

  std::string assignment(const std::string& name, const std::string& operand) {
    std::string text = name + " = " + operand + pick({" + ", " * ", " - ", " > "});
    text += expression(2);
    return text + (below(6) == 0 ? boundary() : usual_) + "\n";
  }

  std::string statement(int depth) {
    std::string text;
    switch (below(depth > 0 ? 9 : 7)) {
      case 0:
        return pick({"a = b\n", "b = c\n", "c = a\n", "t = a\na = b\nb = t\n"});
      case 1:
        return pick({"ADD a k b\n", "XOR a b c\n", "NOT c a\n", "blend a b\n", "blend (c * 2) c\n", "blend a a\n"});
      case 2:
      case 3:
        text = assignment("t", target());
        return text + assignment(target(), "t");
      case 7:
      case 8:
        text = "where " + pick({"a > 0", "b", "k < c", "row() > 2", "k[1,0]"}) + "\n";
        text += below(3) == 0 ? target() + " = 1\n" : statement(depth - 1);
        if (below(2) == 0) text += "elsewhere\n" + statement(depth - 1);
        return text + "end\n";
      default:
        text = target();
        return assignment(text, image());
    }
  }

  std::mt19937 random_;
  std::string usual_;
  bool is_first_ = true;  // `t` has no value yet.
};

TEST_CASE("random loops leave what their statements do") {
  const char* given = std::getenv("CNUM_TEST_SEED");
  const unsigned first = given != nullptr ? std::stoul(given) : 1;
  const unsigned cases = cnum::test::kSanitized ? 30 : 150;
  unsigned fused = 0;
  for (unsigned seed = first; seed < first + cases; ++seed) {
    CAPTURE(seed);
    const cnum::Options options{.backend = seed % 4 == 0 ? "mc" : "cpu", .threads = 3, .f64 = seed % 3 == 0};
    fused += compare(LoopWriter(seed).loop(), options) > 0 ? 1 : 0;
  }
  CHECK(fused > cases / 3);
  CHECK(fused < cases);
}

const std::string kNoise = "RANDOM x 130 140\nRANDOM old 130 140\n";
const std::string kLeapfrog =
    "next = 2 * x - old + 0.2 * stencil([0 1 0; 1 -4 1; 0 1 0], x) boundary=periodic\nold = x\nx = next\n";

TEST_CASE("loops that fuse") {
  CHECK(compare({kNoise, kLeapfrog}) == 20);
  CHECK(compare({kNoise, kLeapfrog, 200}) == 200);
  CHECK(compare({kNoise + "time = 0\n", kLeapfrog + "time = time + 0.1 * i\n", 20, true}) == 20);
  CHECK(compare({kNoise + "x = x > 0\n",
                 "n = stencil([1 1 1; 1 0 1; 1 1 1], x) boundary=periodic\nx = n == 3 or (n == 2 and x)\n"}) == 20);
  CHECK(compare({kNoise, "y = x[0,1] / 2 boundary=3\nx = y[1,1] - x[-1,0] / 2 boundary=-1\n"}) == 20);
  CHECK(compare({kNoise + "RANDOM w 3 3\n", "x = stencil(w / 4, x)\n"}) == 20);
  CHECK(compare({kNoise, "repeat 2\nx = x[0,1] - x / 2\nend\n"}) == 20);
  CHECK(compare({kNoise + "proc smooth a\nrepeat 12\na = (a + a[1,0]) / 2\nend\nend\n", "smooth x\n", 2}) > 20);
}

TEST_CASE("numbers that change with the rounds may reach the images") {
  CHECK(compare({kNoise, "x = x[0,1] * 0.9\nold = x > 0.01 ? i : old\n", 30, true}) == 30);
  CHECK(compare({kNoise + "n = 100\n", "where row() == n\nx = n - x\nend\nn = n - 3\ny = x * n\n"}) == 20);
  CHECK(compare({kNoise + "n = 16777200\n", "x = x / 2 + n\nn = n + 1\n", 30}) == 30);
  CHECK(compare({kNoise, "x = sat(stencil([1 (i + 5) 1], x))\n", 20, true}) == 0);
  CHECK(compare({kNoise, "x = stencil([1 0 1] / 4, x + i + 0.5)\n", 20, true}) > 0);
  CHECK(compare({kNoise, "x = x / 2 + sin(i)\n", 20, true}) == 20);
  compare({kNoise, "x = abs(old) ^ i + x % (i - 9)\n", 30, true});
}

TEST_CASE("a loop inside `where` keeps to the mask") {
  Machine machine({.backend = "cpu", .report = true});
  machine.run("RANDOM m 20 30\nx = 0 * m\nwhere m\nrepeat 30\nx = x + 1\nend\nend\nright = all(x == (m ? 30 : 0))");
  CHECK(fused_rounds(machine) == 30);
  CHECK(std::get<double>(machine.get("right")) == 1);
}

TEST_CASE("a loop that prints now and then fuses the rounds between") {
  CHECK(compare({kNoise, kLeapfrog + "if i % 20 == 19\nPRINT i sum(x)\nend\n", 60, true}) == 57);
}

TEST_CASE("loops that stay plain") {
  CHECK(compare({kNoise, kLeapfrog, 5}) == 0);
  CHECK(compare({kNoise, kLeapfrog}, {.backend = "ref"}) == 0);
  CHECK(compare({kNoise, "x = x[0,40]\n"}) == 0);
  CHECK(compare({kNoise + "RANDOM w 9 9\n", "x = sat(stencil(w, x))\n"}) == 0);
  CHECK(compare({"RANDOM x 3 3\n", "x = sat(stencil(x, x))\n"}) == 0);
  CHECK(compare({kNoise, "y = x[0,1] boundary=periodic\nx = y[1,0] boundary=nearest\n"}) == 0);
  CHECK(compare({kNoise, "where row() == i\nx = i + col()\nend\n", 20, true}) == 0);  // Small writes are quicker.
  CHECK(compare({kNoise, "RANDOM y 130 140\nx = x + y\n"}) == 0);
}

TEST_CASE("the report counts the statements of fused rounds") {
  Machine machine({.backend = "cpu", .report = true});
  machine.run(Loop{kNoise, kLeapfrog, 50}.text());
  const auto statements = nlohmann::json::parse(machine.report()).at("statements");
  CHECK(statements.at(2).at("calls") == 1);
  CHECK(statements.at(2).at("steps") == 50);
  CHECK(statements.back().at("calls") == 50);
}

TEST_CASE("an error or a break comes in its own round") {
  const std::string start = "NEW x 8 8\nx = 0 * x\nrepeat 100 as i\nx = x + 1\nif i == 40\n";
  Machine machine({.backend = "cpu", .report = true});
  machine.run(start + "break\nend\nend\nx = x + 0.5");
  CHECK(fused_rounds(machine) == 40);
  CHECK(std::get<cnum::Cells>(machine.get("x")).at(3, 3) == 41.5);
  CHECK_THROWS_WITH(machine.run(start + "x = x[0.5,0]\nend\nend"), doctest::Contains(":6:"));
  CHECK(std::get<cnum::Cells>(machine.get("x")).at(3, 3) == 41);
}

TEST_CASE("an interrupt leaves the registers of one moment") {
  struct Stopper final : cnum::Watcher {
    void on_pulse() override {
      if (++pulses == 5) throw cnum::Error("enough");
    }
    int pulses = 0;
  };
  Machine machine({.backend = "cpu", .f64 = true});
  machine.run("NEW x 64 64\nx = 0 * x\ny = x\nn = 0");
  machine.watch(std::make_shared<Stopper>());
  CHECK_THROWS_WITH(machine.run("repeat 1e15\ny = x + 1\nx = y + 0 * x[0,1]\nn = n + 1\nend"),
                    doctest::Contains("enough"));
  const double n = std::get<double>(machine.get("n"));
  const double x = std::get<cnum::Cells>(machine.get("x")).at(0, 0);
  const double y = std::get<cnum::Cells>(machine.get("y")).at(0, 0);
  CHECK((n <= x && x <= y && y <= n + 1));
}

TEST_CASE("a temporary that was never stored still has its cells for any later reader") {
  Machine machine({.backend = "cpu"});
  machine.run("def g A=[0 .2 0; .2 1 .2; 0 .2 0] B=[1]\ndynamics d z c\nz' = c - z\nend");
  const std::string loop = kNoise + "repeat 2\nwas = x\nt = x[0,1] - x\nx = x + t / 4\nend\nu = was[0,1] - was\n";
  for (const std::string reader :
       {"g t t y 1\ng u u z 1", "y = x\nz = x\nd y t 1\nd z u 1", "y = t[1,1]\nz = u[1,1]"}) {
    machine.run(loop + reader);
    CHECK(is_same(machine.get("y"), machine.get("z")));
  }
}

TEST_CASE("loops fuse with random numbers, with fractions that change, and with sides") {
  for (const std::string body :
       {"a = random() < 0.3 ? -a : a[0,1]\n", "t = t * 0.9\na = a[1,0] + t * normal()\n",
        "where random() < 0.5\na = a + 1\nend\n", "a = laplace(a) / 8 left=1 top=zeroflux\n"}) {
    for (const std::string size : {"30 40", "9 20 channels=2"})
      CHECK(compare({.before = "RANDOM a " + size + "\nt = 0.7\n", .body = body, .rounds = 30}) >= 28);
  }
}

}  // namespace
