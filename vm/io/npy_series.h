#pragma once

#include <optional>

#include "backends/base/array.h"
#include "vm/io/npy_header.h"
#include "vm/io/output_file.h"

namespace cnum::io {

// Writes images of one shape and precision as a .npy file of (frames, H, W), or (frames, H, W, C). Without finish() the
// file stays as it was. Every failure is an Error that names the file.
class NpySeries {
 public:
  explicit NpySeries(std::filesystem::path file);

  // It cannot be interrupted.
  void add(const Array& frame);
  void finish();

 private:
  std::filesystem::path file_;
  std::optional<OutputFile> output_;
  NpyHeader header_;
};

}  // namespace cnum::io
