// Runs scripts on the VM itself, so that a test can look into its registers.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <sstream>

#include "backends/base/interrupts.h"
#include "backends/registry.h"
#include "vm/compiler/compiler.h"
#include "vm/runtime/run.h"

namespace cnum::testing {

struct Bench {
  explicit Bench(std::string_view backend_name = "cpu")
      : backend(std::ranges::find(backends(), backend_name, &BackendEntry::name)->make({})) {}

  // Returns what it printed, and then its error.
  std::string run(const std::string& text) {
    CompileOptions options;
    for (const auto& [name, value] : state.registers) options.registers.insert(name);
    const Program program = compile({"script", text}, options);
    Report report(program, *backend);
    std::ostringstream out;
    const InterruptCheck check([&] {
      if (++checks == interrupt_at) throw Interrupted();
    });
    try {
      cnum::run(program,
                {*backend, out, {precision}, {"3", "word"}, reports ? &report : nullptr, out, observer, &state});
    } catch (const ScriptError& error) {
      out << error.what();
    }
    return out.str();
  }

  const ArrayPtr& array(const std::string& name) { return std::get<Image>(state.registers.at(name)).array; }

  // With every bit and flag, but for those of a NaN.
  std::string registers() const {
    const auto exactly = [](double number) { return std::isnan(number) ? "nan " : fmt::format("{} ", number); };
    std::string text;
    for (const auto& [name, value] : state.registers) {
      text += fmt::format("\n{} = {} {} ", name, describe(value), is_truth(value));
      if (const auto* number = std::get_if<Number>(&value))
        text += fmt::format("{}{} {}", exactly(number->value), number->single, number->counts);
      if (const auto* image = std::get_if<Image>(&value)) {
        for (const double cell : read_cells(*image->array)) text += exactly(cell + 0.0);
      }
    }
    return text;
  }

  std::unique_ptr<Backend> backend;
  PersistentState state;
  Precision precision = Precision::f32;
  bool reports = false;
  Observer* observer = nullptr;
  int checks = 0;
  int interrupt_at = 0;
};

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  int below(int count) { return static_cast<int>(random_() % count); }
  std::string one_of(std::initializer_list<const char*> choices) {
    return choices.begin()[below(static_cast<int>(choices.size()))];
  }

 private:
  std::mt19937 random_;
};

}  // namespace cnum::testing
