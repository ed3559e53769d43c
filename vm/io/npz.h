// NumPy's .npz files, which are zip files of .npy files. Errors give the cause alone.
#pragma once

#include "vm/io/files.h"

namespace cnum::io {

Contents read_npz(const std::filesystem::path& file, const ReadOptions& options, Backend& backend);

}  // namespace cnum::io
