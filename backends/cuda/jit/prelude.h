// The files of jit/text/, which the build embeds. Generated source includes nothing, as NVRTC has no headers.
#pragma once

#include <string_view>

namespace cnum::cuda {

// text/prelude.cuh. Every generated source starts with it.
std::string_view prelude();
// text/frame.h, text/maths.cuh and text/patches.cuh: what the kernels for Steps share.
std::string_view frame_text();
std::string_view maths_text();
std::string_view patches_text();
// base/draws.h, which needs CNUM_DRAW to be defined.
std::string_view draws_text();
// emulator/thread.h, which the host's compiler puts first.
std::string_view emulated_thread_text();
// bits/arguments.h and bits/tile.cuh: what the kernels for bit planes share.
std::string_view bit_arguments_text();
std::string_view bit_tile_text();

}  // namespace cnum::cuda
