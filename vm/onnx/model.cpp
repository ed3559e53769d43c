#include "vm/onnx/model.h"

#include <limits>

#include "backends/base/module.h"
#include "vm/io/input_file.h"
#include "vm/onnx/side_file.h"

namespace cnum::onnx {

const Reader& reader() {
  static const void* const functions = symbol_in_module("cnum_onnx_reader", "cnum_onnx_reader");
  return *static_cast<const Reader*>(functions);
}

Model read_model(const std::filesystem::path& file) {
  constexpr std::size_t kProtobufLimit = std::numeric_limits<int>::max();
  const std::string bytes = io::InputFile(file).read_all(kProtobufLimit);
  return reader().model(bytes, side_files_in(file.parent_path()));
}

std::string printable(std::string_view name) {
  constexpr std::size_t kLongest = 120;
  std::string text;
  for (const char letter : name.substr(0, kLongest)) text += letter >= ' ' && letter <= '~' ? letter : '?';
  return name.size() > kLongest ? text + "..." : text;
}

}  // namespace cnum::onnx
