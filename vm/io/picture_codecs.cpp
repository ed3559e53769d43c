#include "vm/io/picture_codecs.h"

#include "backends/base/module.h"

namespace cnum::io {

const PictureCodecs& picture_codecs() {
  static const void* const codecs = symbol_in_module("cnum_codecs", "cnum_picture_codecs");
  return *static_cast<const PictureCodecs*>(codecs);
}

}  // namespace cnum::io
