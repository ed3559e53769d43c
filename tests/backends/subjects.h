// The back ends under test, and the means to hold each against `ref`.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backends/interface/backend.h"
#include "tests/backends/dice.h"

namespace cnum::test {

struct Subject {
  std::string name;
  std::unique_ptr<Backend> backend;
  std::string twin;  // An earlier subject whose bits this one must give, if any.
  int stride = 1;    // It runs every so many of a test's cases, from the first.
};

const std::vector<Subject>& subjects();

// What a case saw on one back end.
class Observations {
 public:
  // A cell may be off by tolerance * (floor + |expected|). NaN matches NaN, and an infinity only itself.
  struct Tolerance {
    double relative = 0;
    double floor = 1;
  };

  void describe(const std::string& text) { description_ += text + "; "; }
  void see(const std::string& name, const ArrayPtr& array, Tolerance tolerance);
  void see(const std::string& name, double number, Tolerance tolerance);

  const std::string& description() const { return description_; }
  // The first difference, or nothing.
  std::string difference_from(const Observations& expected, bool exactly) const;

 private:
  struct Item {
    std::string name;
    Shape shape;
    std::vector<double> cells;
    Tolerance tolerance;
  };

  std::string description_;
  std::vector<Item> items_;
};

inline constexpr Observations::Tolerance kExact{};

// `units` times the precision's rounding error.
Observations::Tolerance rounding(Precision precision, double units, double floor = 1);

// A case draws everything from its dice, and so is the same on every back end.
using Case = std::function<void(Backend&, Dice&, Observations&)>;

// Runs `count` seeded cases on `ref` and on every subject. CNUM_TEST_SEED in the environment is the first seed, and
// CNUM_TEST_PERCENT scales the count.
void compare_with_ref(int count, const Case& run);

}  // namespace cnum::test
