#pragma once

#include <filesystem>

#include "vm/onnx/model.h"

namespace cnum::onnx {

// A model may come from anyone, so the reader refuses every path that leads out of its folder.
SideReader side_files_in(const std::filesystem::path& folder);

}  // namespace cnum::onnx
