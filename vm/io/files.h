// Arrays to and from files, by the ending of the file's name in any case. Every failure is an Error that names the
// file.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "backends/interface/backend.h"

namespace cnum::io {

// The values that stand for black and white in a picture.
struct Levels {
  double black = 1;
  double white = -1;
};

enum class Color : std::uint8_t {
  automatic,  // One channel if the file is grey or its three are equal everywhere; else three.
  gray,
  rgb,
  index,  // A palette picture's stored numbers.
};

struct ReadOptions {
  Precision precision = Precision::f32;
  Levels levels;
  Color color = Color::automatic;
  std::optional<Index> page;                   // Of a stack or an animated picture, from 0.
  std::optional<std::array<double, 2>> range;  // The samples of a picture that are black and white.
  std::optional<std::string> name;             // Of an array in a .npz file.
  std::optional<bool> header;                  // Whether a table's first line holds names.
};

struct WriteOptions {
  Levels levels;
  int depth = 8;                      // Bits a sample of a picture: 8 or 16.
  std::optional<std::string> header;  // A table's column names, separated by spaces.
  std::optional<std::string> rule;    // For the header of a .rle file.
  bool truth = false;                 // The cells are 1 or 0, and a .npy file gets booleans.
};

struct Contents {
  ArrayPtr array;
  bool truth = false;  // The file holds booleans.
};

enum class FileKind : std::uint8_t { picture, animation, npy, npz, table, rle };

constexpr bool is_visual(FileKind kind) { return kind == FileKind::picture || kind == FileKind::animation; }

// Whatever has no ending of the other kinds is taken for a picture.
FileKind kind_of(const std::filesystem::path& file);

Contents read_array(const std::filesystem::path& file, const ReadOptions& options, Backend& backend);

// Writes the file whole or not at all.
void write_array(const std::filesystem::path& file, const Array& array, const WriteOptions& options);

// Likewise a table of no rows: the header alone, if there is one. It cannot be a picture.
void write_no_rows(const std::filesystem::path& file, Index columns, Precision precision, const WriteOptions& options);

// Likewise.
void write_text(const std::filesystem::path& file, std::string_view text);

// These throw the Error that reading or writing would, as far as it is known already, so that no work is done in vain.
void check_readable(const std::filesystem::path& file);
void check_readable(const std::filesystem::path& file, const ReadOptions& options);
void check_writable(const std::filesystem::path& file);
void check_writable(const std::filesystem::path& file, const WriteOptions& options);

// The same for every name of one file, whether that exists or not.
std::filesystem::path identity_of(const std::filesystem::path& file);

// The bytes of a file or pipe. More than `limit` of them is an error.
std::string read_bytes(const std::filesystem::path& file, std::size_t limit);

}  // namespace cnum::io
