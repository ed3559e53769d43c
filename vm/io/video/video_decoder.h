#pragma once

#include "vm/io/animation_codecs.h"

namespace cnum::io {

std::unique_ptr<FrameDecoder> video_decoder(const std::string& file, InterruptPoll poll);

}  // namespace cnum::io
