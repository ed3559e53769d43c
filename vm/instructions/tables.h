// The table files that APPEND grows.
#pragma once

#include "vm/instructions/call.h"

namespace cnum {

struct TableRows {
  std::string file;
  std::string header;  // What goes before them if they are the file's first.
  std::string lines;
  Index columns = 0;
};

// The first rows of a run replace the file. In a frame of a loop with split=frame they wait for their turn.
void append_rows(Context& context, const TableRows& rows);

// After OUTPUT has written a table, APPEND goes on with it.
void note_table(Context& context, const std::string& file, Index columns);

}  // namespace cnum
