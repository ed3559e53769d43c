#include "vm/io/picture_codecs.h"

#include "backends/base/interrupts.h"
#include "backends/base/module.h"

namespace cnum::io {

const PictureCodecs& picture_codecs() {
  static const PictureCodecs* const codecs = CNUM_IN_MODULE("cnum_codecs", cnum_picture_codecs)(check_interrupt);
  return *codecs;
}

}  // namespace cnum::io
