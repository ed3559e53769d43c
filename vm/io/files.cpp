#include "vm/io/files.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "vm/io/animation_writer.h"
#include "vm/io/cluster_files.h"
#include "vm/io/input_file.h"
#include "vm/io/naming.h"
#include "vm/io/npy.h"
#include "vm/io/npy_header.h"
#include "vm/io/npz.h"
#include "vm/io/output_file.h"
#include "vm/io/picture.h"
#include "vm/io/picture_codecs.h"
#include "vm/io/rle.h"
#include "vm/io/table.h"

namespace cnum::io {
namespace {

constexpr std::size_t kMaxTableBytes = 2'000'000'000;

void check_options(const std::filesystem::path& file, const ReadOptions& options) {
  const FileKind kind = kind_of(file);
  if (kind == FileKind::animation && ending_of(file) != ".gif")
    throw Error("it is a video, which is read by: frames FILE as NAME ... end");
  if (options.name && kind != FileKind::npz) throw Error("name= is only for .npz files");
  if (options.header && kind != FileKind::table) throw Error("header= is only for .csv, .tsv and .txt files");
  if ((options.page || options.range || options.color == Color::index) && !is_visual(kind))
    throw Error("page=, range= and color=index are only for pictures");
}

}  // namespace

std::string ending_of(const std::filesystem::path& file) {
  std::string ending = file.extension();
  std::ranges::transform(ending, ending.begin(), [](unsigned char c) { return std::tolower(c); });
  return ending;
}

void check_options(FileKind kind, const WriteOptions& options) {
  if (kind == FileKind::npz) throw Error("cnum reads .npz files, but writes each array to a .npy file of its own");
  if (options.header && kind != FileKind::table) throw Error("header= is only for .csv, .tsv and .txt files");
  if (options.rule && kind != FileKind::rle) throw Error("rule= is only for .rle files");
  if (options.depth != WriteOptions().depth && kind != FileKind::picture) throw Error("depth= is only for pictures");
}

FileKind kind_of(const std::filesystem::path& file) {
  const std::string ending = ending_of(file);
  if (ending == ".npy") return FileKind::npy;
  if (ending == ".npz") return FileKind::npz;
  if (ending == ".rle") return FileKind::rle;
  if (ending == ".gif" || ending == ".mp4" || ending == ".avi" || ending == ".webm") return FileKind::animation;
  return ending == ".csv" || ending == ".tsv" || ending == ".txt" ? FileKind::table : FileKind::picture;
}

Contents read_array(const std::filesystem::path& file, const ReadOptions& options, Backend& backend) {
  naming_the_file("read", file, [&] { check_options(file, options); });
  if (backend.communicator().splits_arrays()) return read_for_all(file, options, backend);
  return naming_the_file("read", file, [&]() -> Contents {
    InputFile input(file);
    const FileKind kind = kind_of(file);
    if (kind == FileKind::npy) return read_npy(input, options.precision, backend);
    if (kind == FileKind::npz) return read_npz(file, options, backend);
    if (kind == FileKind::rle) return read_rle(input.read_all(kMaxTableBytes), options.precision, backend);
    if (kind == FileKind::table)
      return {read_table(input.read_all(kMaxTableBytes), separator_for(file), options, backend)};
    return {read_picture(input, options, backend)};
  });
}

void write_array(const std::filesystem::path& file, const Array& array, const WriteOptions& options) {
  if (kind_of(file) == FileKind::animation) {
    AnimationWriter still(file, {});
    still.add(array, options);
    return still.finish();
  }
  naming_the_file("write", file, [&] {
    const FileKind kind = kind_of(file);
    check_options(kind, options);
    OutputFile output(file);
    if (kind == FileKind::npy) {
      write_npy(output, array, options.truth);
    } else if (kind == FileKind::rle) {
      write_rle(output, array, options.rule);
    } else if (kind == FileKind::table) {
      write_table(output, array, separator_for(file), options.header);
    } else {
      const std::vector<std::uint8_t> bytes =
          picture_codecs().encode(samples_of(array, ending_of(file), options), ending_of(file));
      output.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    }
    output.commit();
  });
}

void write_no_rows(const std::filesystem::path& file, Index columns, Precision precision, const WriteOptions& options) {
  naming_the_file("write", file, [&] {
    const FileKind kind = kind_of(file);
    if (is_visual(kind) || kind == FileKind::rle)
      throw Error("this table has no rows, and a picture needs some; use .csv or .npy");
    check_options(kind, options);
    OutputFile output(file);
    if (kind == FileKind::npy) output.write(npy_header_text(npy_header_for({0, columns}, precision, false)));
    if (options.header) output.write(header_line(*options.header, columns, separator_for(file)));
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

void check_writable(const std::filesystem::path& file) {
  naming_the_file("write", file, [&] {
    if (is_replaceable(file) || std::filesystem::is_directory(file)) const OutputFile never_committed(file);
  });
}

void check_writable(const std::filesystem::path& file, const WriteOptions& options) {
  naming_the_file("write", file, [&] {
    check_options(kind_of(file), options);
    if (kind_of(file) == FileKind::picture) check_picture_options(ending_of(file), options);
  });
  check_writable(file);
}

void check_readable(const std::filesystem::path& file) {
  // To open a pipe would use up its writer.
  naming_the_file("read", file, [&] {
    if (std::error_code ignored; !std::filesystem::is_other(file, ignored)) const InputFile never_read(file);
  });
}

void check_readable(const std::filesystem::path& file, const ReadOptions& options) {
  check_readable(file);
  naming_the_file("read", file, [&] { check_options(file, options); });
}

std::filesystem::path identity_of(const std::filesystem::path& file) {
  std::error_code error;
  std::filesystem::path whole = std::filesystem::weakly_canonical(std::filesystem::absolute(file, error), error);
  return error ? file : whole;
}

std::string read_bytes(const std::filesystem::path& file, std::size_t limit) {
  return naming_the_file("read", file, [&] { return InputFile(file).read_all(limit); });
}

}  // namespace cnum::io
