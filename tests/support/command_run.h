#pragma once

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/scratch_folder.h"
#include "tests/support/source_root.h"
#include "tools/cnum/command.h"

namespace cnum::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string errors;
};

// An empty working directory, for as long as the object lasts, in which the repository's scripts keep their paths.
class Workplace : public ScratchFolder {
 public:
  Workplace() {
    for (const char* name : {"cdo-scripts", "tests"}) {
      std::filesystem::create_directory_symlink(source_root() / name, path() / name);
    }
    std::filesystem::current_path(path());
  }
  ~Workplace() {
    std::error_code ignored;
    std::filesystem::current_path(before_, ignored);
  }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
};

// The command, run inside this process.
inline Outcome cnum(const std::vector<std::string>& words) {
  std::ostringstream out;
  std::ostringstream errors;
  const int status = run_command(words, out, errors);
  return {status, out.str(), errors.str()};
}

// Paths from the repository's root, sorted. Files in a folder called `included` are parts of other scripts.
inline std::vector<std::string> scripts_under(const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<std::string> scripts;
  for (const auto& entry : fs::recursive_directory_iterator(source_root() / folder)) {
    if (entry.path().extension() != ".cdo" || entry.path().parent_path().filename() == "included") continue;
    scripts.push_back(entry.path().lexically_relative(source_root()).string());
  }
  std::sort(scripts.begin(), scripts.end());
  return scripts;
}

}  // namespace cnum::test
