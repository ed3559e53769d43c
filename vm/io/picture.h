// The linear map between a picture's samples and cells. Errors give the cause alone; the caller adds the file's name.
#pragma once

#include <string>

#include "vm/io/files.h"
#include "vm/io/input_file.h"
#include "vm/io/picture_codecs.h"

namespace cnum::io {

ArrayPtr read_picture(InputFile& file, const ReadOptions& options, Backend& backend);
ArrayPtr array_from_picture(const Picture& picture, const ReadOptions& options, Backend& backend);

// Whether red, green and blue differ in any pixel that can be seen.
bool has_colour(const Picture& picture);
// Likewise in any page. It may decode them all.
bool has_colour(PictureFile& file);
// For one picture of several that have colour, so that it keeps three channels even if it is grey itself.
ReadOptions among_coloured(const Picture& picture, ReadOptions options);

// Throws the Error that samples_of() would for any image. It loads no module.
void check_picture_options(const std::string& ending, const WriteOptions& options);

// `ending` is in lower case, with its dot.
Picture samples_of(const Array& array, const std::string& ending, const WriteOptions& options);
// Whether cnum writes such files.
bool is_picture_ending(std::string_view ending);

}  // namespace cnum::io
