// The C++ library, through its public headers alone.
#include <cnum/opencv.h>
#include <doctest/doctest.h>

#include <fstream>
#include <sstream>

#include "tests/support/scratch_folder.h"

namespace {

using cnum::Machine;

double number_in(const Machine& machine, const std::string& name) { return std::get<double>(machine.get(name)); }

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const cnum::Error& error) {
    return error.what();
  }
  return "no error";
}

TEST_CASE("a script is compiled once and run many times") {
  std::ostringstream out;
  Machine machine({.out = &out});
  const cnum::CompiledScript script =
      machine.compile({.text = "total = total + sum(a)\nPRINT $1 total", .inputs = {"a", "total"}});
  CHECK(error_of([&] { machine.run(script, {"x"}); }).find("'total' is read before it is written") !=
        std::string::npos);
  machine.set("total", 0);
  for (const double value : {1, 2}) {
    cnum::set(machine, "a", cv::Mat(2, 3, CV_8U, cv::Scalar(value)));
    machine.run(script, {"now"});
  }
  CHECK(out.str() == "now 6\nnow 18\n");
}

TEST_CASE("a cv::Mat of any depth, channels and stride comes back the same") {
  Machine machine({.f64 = true});
  for (const int type : {CV_8UC3, CV_16SC1, CV_32FC2, CV_64FC4}) {
    cv::Mat whole(9, 11, type);
    cv::randu(whole, 0, 100);
    cv::Mat part = whole(cv::Rect(2, 1, 5, 7));
    cnum::set(machine, "a", part);
    machine.run("last = at(a, 6, 4, channels(a) - 1)\nb = a + 0");
    part.convertTo(part, CV_64F);
    CHECK(cv::norm(cnum::get_mat(machine, "b"), part) == 0);
    CHECK(number_in(machine, "last") == part.ptr<double>(6)[5 * part.channels() - 1]);
  }
}

TEST_CASE("registers and definitions outlast a script, even one that fails") {
  const cnum::test::ScratchFolder folder;
  folder.write("twice.cdo", "proc twice a\nscale a\nscale a\nend\nproc scale a\na = a * factor\nend\nparam factor = 3");
  Machine machine({.include_folders = {folder.path()}});
  machine.run("include twice.cdo\nproc label a\na = 7\nend");
  std::filesystem::remove(folder.path() / "twice.cdo");
  CHECK(error_of([&] { machine.run("x = 1\ntwice x\nASSERT 0\nx = 0"); }).find("<script>:3:1: error: assertion") == 0);
  CHECK(error_of([&] { machine.run("proc twice\nend\nnonsense"); }).find("nonsense") != std::string::npos);
  machine.run("twice x\nlabel y");
  CHECK(number_in(machine, "x") == 81);
  CHECK(number_in(machine, "y") == 7);
  machine.run("proc label a\na = 8\nend");
  machine.run("label y\nRANDOM first 1 1");
  machine.run("RANDOM second 1 1\ndiffer = any(first != second)");
  CHECK(number_in(machine, "y") == 8);
  CHECK(number_in(machine, "differ") == 1);
  CHECK(error_of([&] { machine.get("frist"); }) == "there is no register 'frist'; did you mean 'first'?");
  CHECK(error_of([&] { machine.set("a b", 1); }).find("is no name") != std::string::npos);
}

TEST_CASE("booleans make a truth image, and integers are exact or refused") {
  Machine machine;
  const std::array flags{true, false};
  machine.set("a", cnum::CellView{flags.data(), 1, 2});
  cnum::set(machine, "b", cv::Mat_<std::uint8_t>({1, 2}, {255, 0}), true);
  machine.run("c = min(a, b)\nn = sum(b)");
  CHECK(number_in(machine, "n") == 1);
  machine.set("d", std::get<cnum::Cells>(machine.get("c")).view());
  CHECK(machine.describe("d") == "1 x 2 truth image, from 0 to 1: [1 0]");

  cnum::set(machine, "e", cv::Mat(1, 1, CV_32S, cv::Scalar(16777218)));
  CHECK(std::get<cnum::Cells>(machine.get("e")).at(0, 0) == 16777218);
  CHECK(error_of([&] { cnum::set(machine, "e", cv::Mat(1, 1, CV_32S, cv::Scalar(16777217))); }) ==
        "the integer 16777217 cannot be held exactly in f32; use --precision f64");
}

TEST_CASE("a value for a param of an earlier script reaches all that read it") {
  Machine machine;
  machine.run("param F = 1\nparam word = \"a\"\nproc get a\na = F\nend\ndynamics grow x\nx' = F\nend");
  machine.run(machine.compile(
      {.text = "get a\nx = [0]\ngrow x 1 dt=1\nb = sum(x)", .parameters = {{"F", "5"}, {"word", "7"}}}));
  for (const char* name : {"F", "a", "b"}) CHECK(number_in(machine, name) == 5);
  CHECK(std::get<std::string>(machine.get("word")) == "7");
  machine.evaluate({.text = "2 * F", .parameters = {{"F", "4"}}}, "c");
  CHECK(number_in(machine, "c") == 8);
  CHECK(error_of([&] {
          machine.compile({.parameters = {{"a", "1"}}});
        }).find("no param called 'a'") != std::string::npos);
  CHECK(error_of([&] { machine.compile({.parameters = {{"F", "x"}}}); }).find("'F' is a number") != std::string::npos);
}

TEST_CASE("a register that is passed in wins over a param's default") {
  Machine machine;
  const std::string text = "param F = 1\nparam G = 2 * F";
  const cnum::CompiledScript usual = machine.compile({text});
  const cnum::CompiledScript replaced = machine.compile({.text = text, .parameters = {{"F", "3"}}});
  const auto twice_f = [&](const cnum::CompiledScript& script) {
    machine.run(script);
    return number_in(machine, "G");
  };
  CHECK(twice_f(usual) == 2);
  machine.set("F", 5);
  CHECK(error_of([&] { machine.run(replaced); }).find("'F' is given twice") == 0);
  CHECK(twice_f(usual) == 10);
  CHECK(twice_f(usual) == 10);
  CHECK(twice_f(replaced) == 6);
  CHECK(twice_f(usual) == 2);
  machine.set("F", 5);
  machine.erase("F");
  CHECK(twice_f(usual) == 2);
}

TEST_CASE("automatic seeds keep clear of those that earlier scripts gave, and follow Options::seed") {
  const auto draw = [](Machine& machine) {
    machine.run("RANDOM b 1 1\nn = sum(b)");
    return number_in(machine, "n");
  };
  Machine plain;
  Machine chosen({.seed = 1});
  Machine seeded;
  seeded.run("RANDOM a 1 1 seed=1\nm = sum(a)");
  CHECK(draw(plain) == number_in(seeded, "m"));
  CHECK(draw(seeded) != number_in(seeded, "m"));
  CHECK(draw(chosen) != number_in(seeded, "m"));
}

TEST_CASE("a result may be named after a register that the machine holds") {
  std::ostringstream warnings;
  Machine machine({.warnings = &warnings});
  machine.run("edge = 1\ndef g z=(gain)");
  machine.run("edges = edge + 1\ngains = 1\ngain = gains");
  CHECK(warnings.str() == "");
  machine.run("total = 0\ntotl = total + 1");
  CHECK(warnings.str().find("<script>:2:1: warning: 'totl'") == 0);
}

TEST_CASE("a callback sees every step of a gene, and changes no result") {
  const cnum::GeneCall decay{.feedback = {1, {0}}, .control = {1, {1}}, .time = 1, .dt = 0.25};
  const cv::Mat input(3, 4, CV_32F, cv::Scalar(2));
  Machine machine;
  std::vector<double> states;
  machine.on_each_step([&](const cnum::Step& step) {
    CHECK(step.time() == 0.25 * static_cast<double>(states.size()));
    CHECK(step.image(cnum::Step::Part::feed_forward).value().at(2, 3) == 2);
    states.push_back(step.image(cnum::Step::Part::state).value().at(1, 1));
  });
  cv::Mat state = cv::Mat::zeros(3, 4, CV_32F);
  const cv::Mat output = cnum::run_gene(machine, decay, input, state);
  CHECK(states == std::vector{0.0, 0.5, 0.875, 1.15625, 1.3671875});
  CHECK(state.at<float>(0, 0) == 1.3671875);
  CHECK(output.at<float>(0, 0) == 1);
  CHECK(machine.registers().empty());
}

TEST_CASE("run_gene compiles a call once, and again after a new definition") {
  const cnum::test::ScratchFolder folder;
  cnum::Options options;
  options.include_folders = {folder.path().string()};
  Machine machine(options);
  const auto output_of = [&](double input) {
    return machine.run_gene({.name = "own", .time = 1, .dt = 1, .options = "bias=[0]"}, input, 0.0).output.at(0, 0);
  };
  folder.write("ip.cdo", "def own B=[0.5]\n");
  CHECK(output_of(1) == 0.5);
  folder.write("ip.cdo", "no script at all (");
  CHECK(output_of(-0.5) == -0.25);
  folder.write("ip.cdo", "");
  machine.run("def own B=[0.25]");
  CHECK(output_of(1) == 0.25);
}

TEST_CASE("a watched wave settles on the same step, and each step is seen once") {
  const std::string script =
      "include ip.cdo\nRANDOM a 30 40\nholeFiller (a > 0.2) 1 out state=x trace=t\nn = height(t)";
  Machine plain;
  plain.run(script);
  Machine watched;
  double seen = 0;
  watched.on_each_step([&](const cnum::Step& step) { seen += step.image(cnum::Step::Part::output) ? 1 : 0; });
  watched.run(script);
  CHECK(seen == number_in(plain, "n"));
  CHECK(cv::norm(cnum::get_mat(plain, "x"), cnum::get_mat(watched, "x"), cv::NORM_INF) < 1e-4);
}

TEST_CASE("an interrupt ends any endless work, and keeps the registers") {
  struct Interrupter : cnum::Watcher {
    void on_pulse() override {
      if (++pulses % 3 == 0) machine->interrupt();
    }
    Machine* machine = nullptr;
    int pulses = 0;
  };
  for (const char* backend : {"mc", "ref", "cuda-emu"}) {
    Machine machine({.backend = backend});
    const auto interrupter = std::make_shared<Interrupter>();
    interrupter->machine = &machine;
    machine.watch(interrupter);
    for (const std::string endless : {"while 1\nend", "def g A=[0 0.5 0; 0 0 0; 0 0 0.4]\ng 0 a a 1e9"}) {
      CHECK_THROWS_AS(machine.run("NEW a 40 40 fill=0.5\n" + endless), cnum::Interrupted);
      CHECK(machine.describe("a") == "40 x 40 image, from 0.5 to 0.5");
    }
  }
}

TEST_CASE("a device is for a back end that has it") {
  const auto fault = [](const std::string& backend, int device) {
    return error_of([&] { Machine({.backend = backend, .device = device}).run("NEW a 2 2"); });
  };
  CHECK_NOTHROW(Machine({.backend = "cuda-emu", .device = 0}).run("NEW a 2 2"));
  CHECK(fault("cuda-emu", 1).starts_with("there is no GPU 1"));
  CHECK(fault("cuda-emu", -1).starts_with("--device must be a whole number"));
  CHECK(fault("cpu", 0).ends_with("and not cpu"));
}

TEST_CASE("names are completed by their place") {
  using Names = std::vector<std::string>;
  Machine machine;
  machine.run("def mine z=1\nmeadow = 1");
  CHECK(machine.names_for("hopfield_t") == Names{"HOPFIELD_TRAIN"});
  CHECK(machine.names_for("x = mea") == Names{"meadow", "mean("});
  CHECK(machine.names_for("mine a b c me") == Names{"meadow", "method="});
  CHECK(machine.names_for("mine a b c method=") == Names{"euler", "heun", "rk4"});
  CHECK(machine.names_for("  mine") == Names{"mine"});
}

}  // namespace
