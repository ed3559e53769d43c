// The choice among a kernel's versions, the cache on disk, and life without a compiler.
#include <doctest/doctest.h>

#include <fstream>

#include "backends/cuda/jit/compiler_queue.h"
#include "backends/cuda/jit/kernel_cache.h"
#include "tests/support/command_run.h"
#include "tests/support/occurrences.h"

namespace cnum::test::compiler {
namespace {

namespace fs = std::filesystem;

class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ~Variable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

struct CountingCompiler final : cuda::Compiler {
  std::string identity() const override { return version; }
  cuda::Binary compile(const std::string& source) const override {
    ++runs;
    return {version + '\0' + source, source == "large"};
  }

  std::string version = "1";
  mutable int runs = 0;
};

TEST_CASE("the first version that does not spill is taken, or else the last") {
  const auto best_of = [](const std::vector<std::string>& texts) {
    return cuda::compile_best(
               [&](int i) {
                 return i < std::ssize(texts) ? std::optional(cuda::KernelSource{texts[i]}) : std::nullopt;
               },
               [](const std::string& text) { return CountingCompiler().compile(text); })
        .version;
  };
  CHECK(best_of({"small", "large"}) == 0);
  CHECK(best_of({"large", "small", "tiny"}) == 1);
  CHECK(best_of({"large", "large", "large"}) == 2);
}

TEST_CASE("the cache serves the same source from the same compiler, and nothing damaged or open to others") {
  const ScratchFolder scratch;
  const Variable caches("XDG_CACHE_HOME", scratch.path());
  const fs::path folder = scratch.path() / "cnum" / "kernels";
  CountingCompiler compiler;
  const auto runs_for = [&](const std::string& source) {
    compiler.runs = 0;
    const cuda::Binary binary = compile_cached(compiler, source);
    CHECK(binary.code == compiler.version + '\0' + source);
    CHECK(binary.spills == (source == "large"));
    return compiler.runs;
  };
  for (const std::string version : {"1", "2"}) {
    compiler.version = version;
    for (const std::string source : {"small", "large"}) {
      CHECK(runs_for(source) == 1);
      CHECK(runs_for(source) == 0);
    }
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) fs::resize_file(entry, entry.file_size() - 1);
  CHECK(runs_for("small") == 1);
  CHECK(runs_for("small") == 0);
  fs::permissions(folder, fs::perms::others_write, fs::perm_options::add);
  CHECK(runs_for("small") == 1);
}

TEST_CASE("without a compiler a script gives the same results, and says so once") {
  const std::vector<std::string> words{"-b", "cuda-emu", "-e", R"(
RANDOM u 9 9
def g A=[0.2 0.3 0.1] B=[1]
g u u y 5
repeat 50
    y = y[0,1] / 2 + u
end
PRINT sum(y)
)"};
  const Outcome usual = cnum(words);
  CHECK(usual.errors.empty());
  const ScratchFolder empty;
  const Variable path("PATH", empty.path());
  const Outcome lacking = cnum(words);
  CHECK(lacking.status == 0);
  CHECK(lacking.out == usual.out);
  CHECK(occurrences("warning: networks and loops run slowly", lacking.errors) == 1);
}

}  // namespace
}  // namespace cnum::test::compiler
