#include <doctest/doctest.h>

#include <iostream>

#include "backends/base/error.h"
#include "backends/cuda/device.h"

int main() {
  constexpr int kSkipped = 77;
  try {
    const std::string model = cnum::cuda::open_gpu()->description().model;
    std::cout << "The differential test, on " << model << '\n';
  } catch (const cnum::Error& error) {
    std::cout << "skipped: " << error.what() << '\n';
    return kSkipped;
  }

  int failures = 0;
  for (const auto& [name, run] : cnum::test::bare::test_cases()) {
    try {
      run();
      std::cout << "passed: " << name << std::endl;
    } catch (const std::exception& error) {
      std::cout << "FAILED: " << name << "\n  " << error.what() << std::endl;
      ++failures;
    }
  }
  return failures == 0 ? 0 : 1;
}
