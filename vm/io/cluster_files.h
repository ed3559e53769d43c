// Files on a cluster. The first rank reads and writes them, but for a .npy file, where each has its own stretches.
#pragma once

#include "vm/io/files.h"

namespace cnum::io {

// What read_array() does where arrays are in parts.
Contents read_for_all(const std::filesystem::path& file, const ReadOptions& options, Backend& backend);

// Whole or not at all.
void write_array(Communicator& communicator, const std::filesystem::path& file, const ArrayPtr& array,
                 const WriteOptions& options);

}  // namespace cnum::io
