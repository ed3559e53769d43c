#include "vm/io/growing_file.h"

namespace cnum::io {

GrowingFile GrowingFile::begun(const std::filesystem::path& file, std::string_view lines) {
  GrowingFile growing(file);
  const auto output = std::make_shared<OutputFile>(file);
  output->write(lines);
  if (is_replaceable(file)) {
    output->commit();
  } else {
    growing.device_ = output;
  }
  return growing;
}

void GrowingFile::add(std::string_view lines) {
  if (device_) return device_->write(lines);
  const Descriptor file(open(file_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY));
  if (!file.is_open()) throw_system_error();
  for (std::size_t written = 0; written < lines.size();) {
    const ssize_t done = write(file.get(), lines.data() + written, lines.size() - written);
    if (done >= 0) written += done;
    if (done >= 0 || errno == EINTR) continue;
    const int cause = errno;
    std::ignore = ftruncate(file.get(), lseek(file.get(), 0, SEEK_END) - static_cast<off_t>(written));
    throw_system_error(cause);
  }
}

}  // namespace cnum::io
