#include "vm/io/codecs/tiff_handle.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

#include "backends/base/error.h"

namespace cnum::io {
namespace {

std::string message_text(const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  return std::string(text.data()).substr(0, std::string_view(text.data()).find('\n'));
}

bool holds_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

}  // namespace

TiffHandle::TiffHandle(const PictureBytes* bytes, Encoded* written) : bytes_(bytes), written_(written) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  const auto close = [](thandle_t) { return 0; };
  tiff_.reset(TIFFClientOpenExt("TIFF", written != nullptr ? "w" : "rm", this, read, write, seek, close, size, nullptr,
                                nullptr, options.get()));
  check_directory(tiff_ != nullptr);
}

bool TiffHandle::next_directory() {
  if (TIFFLastDirectory(get()) != 0) return false;
  check_directory(TIFFReadDirectory(get()) != 0);
  return true;
}

void TiffHandle::go_to_directory(std::uint64_t offset) {
  shift_ = 0;
  lacks_extra_samples_ = false;
  check_directory(TIFFSetSubDirectory(get(), offset) != 0);
}

// Sound files often have odd tags, of which libtiff warns. But it also drops a tag past the file's end so.
void TiffHandle::check_directory(bool succeeded) {
  if (!succeeded || passed_end_ || failure_) fail();
  error_ = warning_ = "";
}

void TiffHandle::check_pixels(bool succeeded) {
  if (error_.empty()) error_ = warning_;
  if (!succeeded || !error_.empty() || failure_) fail();
}

void TiffHandle::fail() {
  const std::string message = std::exchange(error_, "");
  const bool passed_end = std::exchange(passed_end_, false);
  warning_.clear();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  if (written_ != nullptr) throw Error("libtiff cannot encode it: " + message);
  if (!passed_end &&
      holds_any(message, {"Cannot handle", "not supported", "not implemented", "not configured", "data precision"})) {
    throw_unsupported("this kind of TIFF (" + message + ")");
  }
  throw_damaged("TIFF", message);
}

tmsize_t TiffHandle::read(thandle_t self, void* into, tmsize_t count) {
  auto& file = *static_cast<TiffHandle*>(self);
  if (file.bytes_ == nullptr) return 0;
  try {
    const auto got = static_cast<tmsize_t>(file.bytes_->read_up_to(file.at_ + file.shift_, into, count));
    file.at_ += got;
    file.passed_end_ |= got < count;
    return got;
  } catch (...) {
    file.failure_ = std::current_exception();
    return -1;
  }
}

tmsize_t TiffHandle::write(thandle_t self, void* from, tmsize_t count) {
  auto& file = *static_cast<TiffHandle*>(self);
  try {
    file.written_->resize(std::max<std::size_t>(file.written_->size(), file.at_ + count));
    std::copy_n(static_cast<const std::uint8_t*>(from), count, file.written_->data() + file.at_);
    file.at_ += count;
    return count;
  } catch (...) {
    file.failure_ = std::current_exception();
    return -1;
  }
}

toff_t TiffHandle::seek(thandle_t self, toff_t offset, int whence) {
  auto& file = *static_cast<TiffHandle*>(self);
  return file.at_ = offset + (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file.at_ : size(self));
}

toff_t TiffHandle::size(thandle_t self) {
  const auto& file = *static_cast<TiffHandle*>(self);
  return file.bytes_ != nullptr ? file.bytes_->size() : file.written_->size();
}

// Both return 1, which keeps the message from the handlers of the whole process.
int TiffHandle::on_error(TIFF* /*tiff*/, void* self, const char* /*where*/, const char* format, va_list arguments) {
  std::string& error = static_cast<TiffHandle*>(self)->error_;
  if (error.empty()) error = message_text(format, arguments);
  return 1;
}

int TiffHandle::on_warning(TIFF* /*tiff*/, void* self, const char* /*where*/, const char* format, va_list arguments) {
  auto& file = *static_cast<TiffHandle*>(self);
  const std::string text = message_text(format, arguments);
  file.lacks_extra_samples_ |= holds_any(text, {"Defining non-color channels as ExtraSamples"});
  const bool is_about_style =
      holds_any(text, {"Old-style LZW", "old-style JPEG", "progressive mode", "strip size exceeds", "Subsampling",
                       "unknown JFIF revision", "Invalid SOS parameters"});
  if (!is_about_style && file.warning_.empty()) file.warning_ = text;
  return 1;
}

}  // namespace cnum::io
