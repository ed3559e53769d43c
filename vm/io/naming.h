// What all kinds of file share.
#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <new>

#include "backends/base/error.h"
#include "vm/io/files.h"

namespace cnum::io {

// In lower case, with its dot.
std::string ending_of(const std::filesystem::path& file);

// Throws Error if an option is for another kind.
void check_options(FileKind kind, const WriteOptions& options);

// The formats throw causes; this is where an error gets the file's name.
template <class Work>
auto naming_the_file(std::string_view verb, const std::filesystem::path& file, const Work& work) {
  if (file.empty()) throw Error(fmt::format("cannot {} a file with an empty name", verb));
  try {
    return work();
  } catch (const Error& cause) {
    throw Error(fmt::format("cannot {} {}: {}", verb, file.string(), cause.what()));
  } catch (const std::bad_alloc&) {
    throw Error(fmt::format("cannot {} {}: out of memory", verb, file.string()));
  }
}

}  // namespace cnum::io
