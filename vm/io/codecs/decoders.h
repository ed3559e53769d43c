// The formats. Each goes to its own library, which has hooks for its messages; the plainest need none.
#pragma once

#include <string>
#include <string_view>

#include "vm/io/animation_codecs.h"
#include "vm/io/picture_bytes.h"

namespace cnum::io {

std::unique_ptr<PictureFile> open_gif(const PictureBytes& bytes);
std::unique_ptr<PictureFile> open_jpeg(const PictureBytes& bytes);
std::unique_ptr<PictureFile> open_netpbm(const PictureBytes& bytes);
std::unique_ptr<PictureFile> open_png(const PictureBytes& bytes);
std::unique_ptr<PictureFile> open_tiff(const PictureBytes& bytes);
std::unique_ptr<PictureFile> open_webp(const PictureBytes& bytes);

// These hold one picture.
Picture decode_bmp(const PictureBytes& bytes);
Picture decode_exr(const PictureBytes& bytes);
Picture decode_jpeg2000(const PictureBytes& bytes);
Picture decode_radiance(const PictureBytes& bytes);
Picture decode_sun(const PictureBytes& bytes);

// Of 1 or 3 channels, and of a depth that the format holds.
using Encoded = std::vector<std::uint8_t>;
Encoded encode_bmp(const Picture& picture);
Encoded encode_jpeg(const Picture& picture);
Encoded encode_netpbm(const Picture& picture);
Encoded encode_png(const Picture& picture);
Encoded encode_tiff(const Picture& picture);
Encoded encode_webp(const Picture& picture);

// 1 if the EXIF block, with or without its "Exif" prefix, gives no orientation.
int orientation_in_exif(std::string_view exif);

// The check_interrupt() of the program that loaded the module.
void answer_interrupt();

// `detail` is the library's own message, if there is one.
[[noreturn]] void throw_damaged(std::string_view format, std::string_view detail = {});
[[noreturn]] void throw_cut_off();
// For a sound file. `what` is as in "a TIFF of complex numbers".
[[noreturn]] void throw_unsupported(std::string_view what);

}  // namespace cnum::io
