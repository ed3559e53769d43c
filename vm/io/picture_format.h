// What a file is, by its first bytes and whatever its name.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace cnum::io {

enum class PictureFormat : std::uint8_t { bmp, exr, gif, jpeg, jpeg2000, netpbm, png, radiance, sun, tiff, webp };

// Nothing if it is no picture that cnum reads.
std::optional<PictureFormat> picture_format(std::string_view start);

// For a file that has no picture_format(). Videos have too many formats to list, so whatever is not known may be one.
bool may_be_video(std::string_view start);

// Likewise. The Error says what the file is instead.
[[noreturn]] void refuse_as_picture(std::string_view start);

}  // namespace cnum::io
