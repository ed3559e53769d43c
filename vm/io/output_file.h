// A file that is written whole or not at all. The bytes go to a draft in the same folder, which takes the file's
// place in one rename. Where the file system has O_TMPFILE the draft has no name until it is complete, so even a
// killed process leaves nothing behind. Devices and pipes cannot be replaced, and are written directly.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "vm/io/descriptor.h"

namespace cnum::io {

// Whether it is a regular file, or none yet.
bool is_replaceable(const std::filesystem::path& file);

std::filesystem::path random_draft_name();

// Its errors give the cause alone; the caller adds the name.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& file);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);

  // These two are for a replaceable file. The position is from the start, and the name lasts until the next call.
  void seek(std::int64_t position);
  std::filesystem::path name_for_reading() const;

  // If the process is getting short of descriptors, gives the draft a name and closes it until it is next needed.
  void spare_descriptor();

  // Gives the draft a name, by which other processes can write to it. The file is replaceable.
  const std::filesystem::path& draft();

  // Without this call the file stays as it was.
  void commit();

 private:
  void open_draft();
  int descriptor();

  Descriptor descriptor_;
  std::filesystem::path target_;  // With symbolic links followed; empty when writing directly.
  std::filesystem::path draft_;   // Empty while the draft has no name.
  std::int64_t position_ = 0;     // While the draft is closed.
};

}  // namespace cnum::io
