// The linear map between a picture's samples and cells. Errors give the cause alone; the caller adds the file's name.
#pragma once

#include <string>

#include "vm/io/files.h"
#include "vm/io/picture_codecs.h"

namespace cnum::io {

ArrayPtr array_from_picture(const Picture& picture, const ReadOptions& options, Backend& backend);

// `ending` is in lower case, with its dot.
Picture samples_of(const Array& array, const std::string& ending, const WriteOptions& options);
// Whether cnum writes such files.
bool is_picture_ending(std::string_view ending);

}  // namespace cnum::io
