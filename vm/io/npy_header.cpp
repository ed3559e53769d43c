#include "vm/io/npy_header.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <string_view>
#include <vector>

namespace cnum::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxDictBytes = std::size_t{1} << 20;
constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';
constexpr char kSwappedOrder = kNativeOrder == '<' ? '>' : '<';

[[noreturn]] void throw_damaged() { throw Error("the .npy header is damaged"); }

// Drops `prefix` and the spaces after it, if `text` starts so.
bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(std::min(text.find_first_not_of(' ', prefix.size()), text.size()));
  return true;
}

bool take_quote(std::string_view& text) { return take(text, "'") || take(text, "\""); }

template <class Integer>
Integer take_integer(std::string_view& text) {
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc()) throw_damaged();
  text.remove_prefix(end - text.data());
  take(text, "");
  return value;
}

// The dict from the value of `key` onward.
std::string_view value_of(std::string_view dict, std::string_view key) {
  const std::size_t at = dict.find(key);
  if (at == std::string_view::npos) throw_damaged();
  dict.remove_prefix(at + key.size());
  if (!take_quote(dict) || !take(dict, ":")) throw_damaged();
  return dict;
}

// What a dtype's letter stands for, if that is not real numbers.
std::string_view refused_kind(char kind) {
  switch (kind) {
    case 'c':
      return "complex numbers";
    case 'O':
      return "Python objects";
    case 'S':
    case 'U':
      return "strings";
    case 'M':
    case 'm':
      return "dates or times";
    case '[':
    case 'V':
      return "structured records";
    default:
      return {};
  }
}

void parse_dtype(std::string_view text, NpyHeader& header) {
  take_quote(text);
  header.swapped = text.starts_with(kSwappedOrder);
  if (text.find_first_of("<>|=") == 0) text.remove_prefix(1);
  if (text.empty()) throw_damaged();
  header.kind = text.front();
  if (const std::string_view kind = refused_kind(header.kind); !kind.empty()) {
    throw Error(fmt::format("the array holds {}; save one with a real or boolean dtype", kind));
  }
  text.remove_prefix(1);
  header.item_bytes = take_integer<std::uint8_t>(text);
  if (std::string_view("biuf").find(header.kind) == std::string_view::npos || !take_quote(text)) throw_damaged();
}

Shape parse_shape(std::string_view text) {
  if (!take(text, "(")) throw_damaged();
  std::vector<Index> sides;
  while (!take(text, ")")) {
    sides.push_back(take_integer<Index>(text));
    take(text, "L");  // Python 2's long integers.
    if (sides.back() < 0 || !(take(text, ",") || text.starts_with(')'))) throw_damaged();
  }
  if (sides.size() > 4) {
    throw Error(fmt::format("the array has {} dimensions; an image has up to 3, and weights have 4", sides.size()));
  }
  while (sides.size() < 2) sides.insert(sides.begin(), 1);
  if (std::ranges::count(sides, 0) > 0) {
    throw Error(fmt::format("the array is empty: its shape is {}", fmt::join(sides, " x ")));
  }
  if (sides.size() == 4) return four_axes(sides[0], sides[1], sides[2], sides[3]);
  const Shape shape{sides[0], sides[1], sides.size() == 3 ? sides[2] : 1};
  check_limits(shape);
  return shape;
}

std::string tuple_of(const Shape& shape) {
  if (shape.filters != 0) return to_string(shape);
  return fmt::format("({}, {}{})", shape.height, shape.width,
                     shape.channels == 1 ? "" : fmt::format(", {}", shape.channels));
}

}  // namespace

NpyHeader read_npy_header(InputFile& file) {
  std::string magic(kMagic.size(), '\0');
  magic.resize(file.read_up_to(magic.data(), magic.size()));
  if (magic.empty()) throw Error("the file is empty");
  if (!kMagic.starts_with(magic)) throw Error("it is not a .npy file, as numpy.save writes them");

  std::array<std::uint8_t, 2> version{};
  file.read_exactly(version.data(), version.size());
  if (version[0] < 1 || version[0] > 3) {
    throw Error(fmt::format("it has .npy version {}; versions 1 to 3 can be read", version[0]));
  }

  std::array<std::uint8_t, 4> length{};
  const std::size_t length_bytes = version[0] == 1 ? 2 : 4;
  file.read_exactly(length.data(), length_bytes);
  std::size_t dict_bytes = 0;
  for (std::size_t i = 0; i < length_bytes; ++i) dict_bytes |= std::size_t{length[i]} << (8 * i);
  if (dict_bytes > kMaxDictBytes) throw_damaged();
  std::string dict(dict_bytes, '\0');
  file.read_exactly(dict.data(), dict.size());

  NpyHeader header;
  parse_dtype(value_of(dict, "descr"), header);
  header.shape = parse_shape(value_of(dict, "shape"));
  const std::string_view order = value_of(dict, "fortran_order");
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False")) throw_damaged();

  const std::size_t needed =
      kMagic.size() + version.size() + length_bytes + dict_bytes + header.shape.cells() * header.item_bytes;
  if (const std::size_t size = file.size().value_or(needed); size < needed) {
    throw Error(fmt::format("the file is cut off: it has {} bytes, and an array of {} needs {}", size,
                            to_string(header.shape), needed));
  }
  return header;
}

NpyHeader npy_header_for(const Shape& shape, Precision precision, bool truth) {
  return truth ? NpyHeader{shape, 'b', 1} : NpyHeader{shape, 'f', cell_bytes(precision)};
}

std::string npy_header_text(const NpyHeader& header) {
  // NumPy aligns the cells to 64 bytes. The longest dict here fits in two such blocks, and the shortest needs them.
  constexpr std::size_t kDictBytes = 128 - kMagic.size() - 4;
  std::string tuple = tuple_of(header.shape);
  if (header.frames > 0) tuple.insert(1, fmt::format("{}, ", header.frames));
  const std::string dict =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}",
                  header.holds_truth() ? '|' : kNativeOrder, header.kind, header.item_bytes, tuple);
  const std::string version_and_length{1, 0, kDictBytes, 0};
  return fmt::format("{}{}{:<{}}\n", kMagic, version_and_length, dict, kDictBytes - 1);
}

}  // namespace cnum::io
