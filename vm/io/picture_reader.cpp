// From a file to the one picture in it that is asked for.
#include <fmt/format.h>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"
#include "vm/io/picture.h"
#include "vm/io/picture_bytes.h"

namespace cnum::io {

bool has_colour(PictureFile& file) {
  for (Index page = 0; page < file.pages() && !file.declares_grey(); ++page) {
    check_interrupt();
    try {
      if (has_colour(file.page(page))) return true;
    } catch (const Error&) {
      // A page that cannot be read is reported to whoever asks for it. Later frames would be painted onto it.
      if (!file.times().empty()) break;
    }
  }
  return false;
}

ReadOptions among_coloured(const Picture& picture, ReadOptions options) {
  if (options.color == Color::automatic && picture.extra_bands == 0) options.color = Color::rgb;
  return options;
}

ArrayPtr read_picture(InputFile& file, const ReadOptions& options, Backend& backend) {
  const PictureBytes bytes(file);
  const std::optional<PictureFormat> format = picture_format(bytes.start());
  if (!format) refuse_as_picture(bytes.start());
  const std::unique_ptr<PictureFile> pictures = picture_codecs().open(*format, bytes);
  const Index pages = pictures->pages();
  const std::string_view noun = pictures->times().empty() ? "page" : "frame";
  if (!options.page && pages > 1) {
    throw Error(
        fmt::format("it has {} {}s; choose one with page=0 to page={}, or read all by: frames FILE as NAME ... end",
                    pages, noun, pages - 1));
  }
  const Index page = options.page.value_or(0);
  if (page < 0 || page >= pages) {
    throw Error(
        fmt::format("there is no page={}: it has {} {}{}, counted from 0", page, pages, noun, pages > 1 ? "s" : ""));
  }
  const Picture picture = pictures->page(page);
  const bool grey_among_colour = pages > 1 && options.color == Color::automatic && picture.colours() == 3 &&
                                 !has_colour(picture) && has_colour(*pictures);
  return array_from_picture(picture, grey_among_colour ? among_coloured(picture, options) : options, backend);
}

}  // namespace cnum::io
