#include "vm/io/files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <new>

#include "vm/io/input_file.h"
#include "vm/io/npy.h"
#include "vm/io/output_file.h"

namespace cnum::io {
namespace {

// In lower case, with its dot.
std::string ending_of(const std::filesystem::path& file) {
  std::string ending = file.extension();
  std::ranges::transform(ending, ending.begin(), [](unsigned char c) { return std::tolower(c); });
  return ending;
}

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

}  // namespace

FileKind kind_of(const std::filesystem::path& file) {
  const std::string ending = ending_of(file);
  if (ending == ".npy") return FileKind::npy;
  return ending == ".csv" || ending == ".tsv" || ending == ".txt" ? FileKind::table : FileKind::picture;
}

ArrayPtr read_array(const std::filesystem::path& file, const ReadOptions& options, Backend& backend) {
  return naming_the_file("read", file, [&] {
    InputFile input(file);
    if (kind_of(file) != FileKind::npy) throw Error("only .npy files can be read");
    return read_npy(input, options.precision, backend);
  });
}

void write_array(const std::filesystem::path& file, const Array& array, const WriteOptions&) {
  naming_the_file("write", file, [&] {
    if (kind_of(file) != FileKind::npy) throw Error("only .npy files can be written");
    OutputFile output(file);
    write_npy(output, array);
    output.commit();
  });
}

void write_text(const std::filesystem::path& file, std::string_view text) {
  naming_the_file("write", file, [&] {
    OutputFile output(file);
    output.write(text);
    output.commit();
  });
}

std::string read_bytes(const std::filesystem::path& file, std::size_t limit) {
  return naming_the_file("read", file, [&] { return InputFile(file).read_all(limit); });
}

}  // namespace cnum::io
