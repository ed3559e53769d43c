#pragma once

#include <string>

namespace cnum::io {

// Whether it is an MP4, QuickTime, AVI, ASF, Ogg or FLV file that declares more bytes than it has. FFmpeg may take such
// a file for whole, as when it ends between two frames.
bool is_shorter_than_declared(const std::string& file);

}  // namespace cnum::io
