// The definitions that one script leaves to the next. Their files are kept as they were parsed, whatever becomes of
// them on disk.
#pragma once

#include "vm/compiler/sources.h"

namespace cnum::compiler {

struct Remembered {
  std::vector<Unit> units;  // The newest first.
  std::vector<SourceFile> files;
};

// Keeps the units that define a name which no newer one does, and what they include.
KnownDefinitions remember(std::deque<Unit> units, const std::vector<SourceFile>& files);

// Adds them after a script's own.
void recall(const Remembered& earlier, std::deque<Unit>& units, std::vector<SourceFile>& files);

// Each definition that a later script could call.
std::vector<const syntax::Statement*> definitions_in(const Remembered& earlier);

}  // namespace cnum::compiler
