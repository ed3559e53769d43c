// libtiff over our own bytes, with its messages kept for this file alone.
#pragma once

#include <tiffio.h>

#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "vm/io/codecs/decoders.h"

namespace cnum::io {

class TiffHandle {
 public:
  explicit TiffHandle(const PictureBytes& bytes) : TiffHandle(&bytes, nullptr) {}
  explicit TiffHandle(Encoded& written) : TiffHandle(nullptr, &written) {}
  TiffHandle(const TiffHandle&) = delete;
  TiffHandle& operator=(const TiffHandle&) = delete;

  TIFF* get() const { return tiff_.get(); }

  template <class Value = std::uint16_t>
  Value field(std::uint32_t tag) const {
    Value value = 0;
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }

  // These two go to a directory. The first is false after the last.
  bool next_directory();
  void go_to_directory(std::uint64_t offset);

  // Whether the directory leaves out what the samples after the colours are. libtiff then calls them unspecified.
  bool lacks_extra_samples() const { return lacks_extra_samples_; }

  // Until the next directory, strips are read from so many bytes further on than they are said to be.
  void shift_pixels(std::uint64_t bytes) { shift_ = bytes; }

  // For a call on pixels. It throws even after success if libtiff complained, as the codecs go on with made-up pixels.
  void check_pixels(bool succeeded);

 private:
  TiffHandle(const PictureBytes* bytes, Encoded* written);

  static tmsize_t read(thandle_t self, void* into, tmsize_t count);
  static tmsize_t write(thandle_t self, void* from, tmsize_t count);
  static toff_t seek(thandle_t self, toff_t offset, int whence);
  static toff_t size(thandle_t self);
  static int on_error(TIFF* tiff, void* self, const char* where, const char* format, va_list arguments);
  static int on_warning(TIFF* tiff, void* self, const char* where, const char* format, va_list arguments);

  void check_directory(bool succeeded);
  [[noreturn]] void fail();

  const PictureBytes* bytes_;
  Encoded* written_;
  std::uint64_t at_ = 0;
  std::uint64_t shift_ = 0;
  bool passed_end_ = false;
  bool lacks_extra_samples_ = false;
  std::string error_;  // The first of each.
  std::string warning_;
  std::exception_ptr failure_;  // It must not pass through libtiff.
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

// The picture in the current directory.
Picture decode_tiff_page(TiffHandle& tiff);

}  // namespace cnum::io
