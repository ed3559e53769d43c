#include "vm/io/npy_series.h"

#include "backends/base/interrupts.h"
#include "vm/io/naming.h"
#include "vm/io/npy.h"

namespace cnum::io {

NpySeries::NpySeries(std::filesystem::path file) : file_(std::move(file)) {
  naming_the_file("write", file_, [&] {
    if (!is_replaceable(file_) && !std::filesystem::is_directory(file_))
      throw Error("the count of frames is written last, so it cannot be a pipe or a device");
    output_.emplace(file_);
  });
}

void NpySeries::add(const Array& frame) {
  const InterruptCheck none([] {});
  naming_the_file("write", file_, [&] {
    const Index frames = header_.frames;
    header_ = npy_header_for(frame.shape(), frame.precision(), false);
    if (frames == 0) output_->write(npy_header_text(header_));
    write_npy_cells(header_, frame, [&](std::span<const std::byte> bytes) {
      output_->write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    });
    header_.frames = frames + 1;
  });
}

void NpySeries::finish() {
  if (header_.frames == 0) return;
  naming_the_file("write", file_, [&] {
    output_->seek(0);
    output_->write(npy_header_text(header_));
    output_->commit();
  });
}

}  // namespace cnum::io
