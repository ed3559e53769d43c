#pragma once

#include <memory>

#include "vm/io/output_file.h"

namespace cnum::io {

// A file that gains whole lines, each at once, so that it is complete whenever the process ends. Its errors give the
// cause alone.
class GrowingFile {
 public:
  // Goes on with a file that exists.
  explicit GrowingFile(std::filesystem::path file) : file_(std::move(file)) {}
  // Replaces the file with these lines.
  static GrowingFile begun(const std::filesystem::path& file, std::string_view lines);

  // If it fails, the file is as it was.
  void add(std::string_view lines);

 private:
  std::filesystem::path file_;
  std::shared_ptr<OutputFile> device_;  // A pipe or device stays open. A run may have more files than descriptors.
};

}  // namespace cnum::io
