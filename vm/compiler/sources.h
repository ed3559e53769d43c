#pragma once

#include <deque>
#include <map>
#include <vector>

#include "grammar/syntax.h"
#include "vm/compiler/compiler.h"

namespace cnum::compiler {

inline constexpr int kMaxIncludeDepth = 100;

// A parsed file. Its number is that of its SourceFile.
struct Unit {
  syntax::Block script;
  bool is_standard = false;
  std::uint64_t serial = 0;     // 0 in the standard library; any other file gets a new one each time it is read.
  bool is_earlier = false;      // Of a script that has run. Only its definitions count.
  std::map<int, int> includes;  // The unit that the `include` on each line names.
};

// Parses the script and, once each, all that it includes. `files` grows as they are read, for any Fault to refer to.
std::deque<Unit> load_sources(Script script, const CompileOptions& options, std::vector<SourceFile>& files);

// Likewise for the standard library's ip.cdo, whatever lies in the working directory.
std::deque<Unit> load_standard_library(std::vector<SourceFile>& files);

}  // namespace cnum::compiler
