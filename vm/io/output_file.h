// A file that is written whole or not at all. The bytes go to a draft in the same folder, which takes the file's
// place in one rename. Where the file system has O_TMPFILE the draft has no name until it is complete, so even a
// killed process leaves nothing behind. Devices and pipes cannot be replaced, and are written directly.
#pragma once

#include <filesystem>
#include <string_view>

#include "vm/io/descriptor.h"

namespace cnum::io {

// Whether it is a regular file, or none yet.
bool is_replaceable(const std::filesystem::path& file);

// Its errors give the cause alone; the caller adds the name.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& file);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);

  // Gives the draft a name, by which other processes can write to it. The file is replaceable.
  const std::filesystem::path& draft();

  // Without this call the file stays as it was.
  void commit();

 private:
  void open_draft();

  Descriptor descriptor_;
  std::filesystem::path target_;  // With symbolic links followed; empty when writing directly.
  std::filesystem::path draft_;   // Empty while the draft has no name.
};

}  // namespace cnum::io
