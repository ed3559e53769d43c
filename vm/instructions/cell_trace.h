#pragma once

#include "vm/instructions/call.h"

namespace cnum {

// The table of trace=: one cell's course through a run.
class CellTrace {
 public:
  // `output` gives y, if the run itself has none.
  CellTrace(const Call& call, const Shape& shape, int layers, std::optional<minivm::Opcode> output);

  // Throws Error if they are too many.
  static void check_rows(double rows);

  bool is_wanted() const { return cell_.has_value(); }
  void note(double time, Run& run);
  MatrixPtr take() { return std::make_shared<const Matrix>(std::move(table_)); }

 private:
  std::optional<Region> cell_;
  int layers_ = 0;  // If each has a column.
  std::optional<minivm::Opcode> output_;
  Matrix table_{0, 3, {}};
};

}  // namespace cnum
