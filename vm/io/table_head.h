// The lines above a table's values: a title, names and units; and whether the rows begin with labels.
#pragma once

#include <optional>

#include "vm/io/table_rows.h"

namespace cnum::io {

class TableHead {
 public:
  // `has_names` is what header= says of the first line.
  explicit TableHead(std::optional<bool> has_names) : has_names_(has_names) {}

  // Whether the row, which is not empty, belongs to the head. Throws Error if that cannot be told.
  bool take(const TableRow& row, bool is_below_comment);

  // The fullest line.
  const std::optional<TableRow>& names() const { return names_; }
  // How many columns of row labels there are, as R and pandas write them.
  std::size_t labels() const { return labels_; }
  // How many names the values have.
  std::size_t named_columns() const { return names_->fields.size() - (names_labels_ ? labels_ : 0); }

 private:
  bool holds_names(const TableRow& row, bool is_below_comment);

  std::optional<bool> has_names_;
  std::optional<TableRow> names_;
  int lines_ = 0;
  std::size_t labels_ = 0;
  bool names_labels_ = true;  // R's write.table gives them not even an empty name.
};

}  // namespace cnum::io
