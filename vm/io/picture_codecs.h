// All that cnum sees of the module that holds the picture libraries. The module turns bytes into samples and back;
// what the samples mean as cells is decided outside it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "backends/base/shape.h"
#include "vm/io/picture_format.h"

namespace cnum::io {

class PictureBytes;

// For every format in both directions.
inline constexpr Index kMaxPictureSide = Index{1} << 20;
inline constexpr Index kMaxPicturePixels = Index{1} << 30;
inline constexpr std::size_t kMaxPictureBytes = 2'000'000'000;  // Of a file that is held whole in memory.

// Those after f64 have no agreed black and white.
enum class SampleType : std::uint8_t { u8, u16, f32, f64, i8, i16, i32, i64, u32, u64 };

// Calls `visit` with a sample of that type.
template <class Visit>
auto with_sample_type(SampleType type, const Visit& visit) {
  if (type == SampleType::u8) return visit(std::uint8_t{});
  if (type == SampleType::u16) return visit(std::uint16_t{});
  if (type == SampleType::f32) return visit(float{});
  if (type == SampleType::f64) return visit(double{});
  if (type == SampleType::i8) return visit(std::int8_t{});
  if (type == SampleType::i16) return visit(std::int16_t{});
  if (type == SampleType::i32) return visit(std::int32_t{});
  if (type == SampleType::i64) return visit(std::int64_t{});
  if (type == SampleType::u32) return visit(std::uint32_t{});
  return visit(std::uint64_t{});
}

// Upright, row by row with no gaps, the samples of a pixel together. 0 is black, or transparent.
struct Picture {
  Shape shape;  // The channels are grey or blue, green and red; then alpha if that makes 2 or 4; then the extra bands.
  SampleType type = SampleType::u8;
  double full_scale = 255;     // White, or opaque.
  bool premultiplied = false;  // The colours are already weighted by alpha.
  std::shared_ptr<void> samples;
  bool min_is_white = false;               // In the grey channel and the extra bands.
  Index extra_bands = 0;                   // Neither colour nor alpha.
  std::shared_ptr<const Picture> indices;  // If the colours come from a palette: the stored numbers, in one channel.

  Index colours() const { return shape.channels - extra_bands < 3 ? 1 : 3; }
  bool has_alpha() const { return (shape.channels - extra_bands) % 2 == 0; }
};

// The pages of a stack, the frames of an animation, or a single still.
class PictureFile {
 public:
  virtual ~PictureFile() = default;

  virtual Index pages() const { return 1; }
  // Pages come fastest in rising order.
  virtual Picture page(Index number) = 0;
  // Whether the headers show that no page has colour.
  virtual bool declares_grey() const { return false; }

  // When each frame of an animation starts, in seconds, and then when the last one ends. Empty for other files.
  const std::vector<double>& times() const { return times_; }

 protected:
  void add_duration(double seconds) {
    if (times_.empty()) times_.push_back(0);
    times_.push_back(times_.back() + seconds);
  }

 private:
  std::vector<double> times_;
};

// All throw Error with the cause alone, print nothing, and answer interrupts.
struct PictureCodecs {
  // The bytes must outlast the result.
  std::unique_ptr<PictureFile> (*open)(PictureFormat format, const PictureBytes& bytes);

  // `ending` is in lower case, with its dot, and names a format that holds the picture.
  std::vector<std::uint8_t> (*encode)(const Picture& picture, const std::string& ending);
};

// Loads the module on the first call.
const PictureCodecs& picture_codecs();

// The module's entry. It is handed check_interrupt(), as its own copy would know nothing of the caller's run.
extern "C" __attribute__((visibility("default"))) const PictureCodecs* cnum_picture_codecs(void (*check)());

}  // namespace cnum::io
