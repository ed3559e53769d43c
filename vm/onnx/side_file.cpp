#include "vm/onnx/side_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"
#include "vm/io/descriptor.h"

namespace cnum::onnx {
namespace {

namespace fs = std::filesystem;

std::string read_side_file(const fs::path& folder, const fs::path& location, std::size_t offset, std::size_t count) {
  if (location.is_absolute()) throw Error("its path must be relative to the model's folder");
  const fs::path home = fs::canonical(folder / ".");
  // This follows links. The size is taken before the file is opened, and is an error for a pipe, which would block.
  const fs::path file = fs::weakly_canonical(home / location);
  if (std::ranges::mismatch(home, file).in1 != home.end()) throw Error("it lies outside the model's folder");
  const std::size_t size = fs::file_size(home / location);
  if (offset > size || count > size - offset) {
    throw Error(
        fmt::format("it is cut off: it has {} bytes, but a tensor takes {} from byte {} on", size, count, offset));
  }
  std::ifstream stream(file, std::ios::binary);
  if (!stream) io::throw_system_error();
  std::string bytes(count, '\0');
  stream.seekg(static_cast<std::streamoff>(offset));
  if (!stream.read(bytes.data(), std::ssize(bytes))) throw Error("it cannot be read to its end");
  return bytes;
}

}  // namespace

SideReader side_files_in(const fs::path& folder) {
  return [folder](const std::string& location, std::size_t offset, std::size_t count) {
    check_interrupt();
    try {
      try {
        if (location.find('\0') != std::string::npos) throw Error("that is no file's name");
        return read_side_file(folder, location, offset, count);
      } catch (const fs::filesystem_error& error) {
        io::throw_system_error(error.code().value());
      }
    } catch (const Error& error) {
      throw Error(fmt::format("cannot read its weights from \"{}\": {}", printable(location), error.what()));
    }
  };
}

}  // namespace cnum::onnx
