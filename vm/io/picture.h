// The linear map between a picture's samples and cells. Errors give the cause alone; the caller adds the file's name.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "vm/io/files.h"

namespace cnum::io {

ArrayPtr array_from_picture(std::string bytes, const ReadOptions& options, Backend& backend);

// `ending` is in lower case, with its dot.
std::vector<std::uint8_t> picture_from_array(const Array& array, const std::string& ending,
                                             const WriteOptions& options);

}  // namespace cnum::io
