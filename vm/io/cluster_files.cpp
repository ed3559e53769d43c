#include "vm/io/cluster_files.h"

#include "vm/io/naming.h"
#include "vm/io/npy.h"

namespace cnum::io {
namespace {

// A file of which each rank reads or writes its own stretches.
class SharedFile {
 public:
  SharedFile(const std::filesystem::path& file, int access) : descriptor_(open(file.c_str(), access | O_CLOEXEC)) {
    if (!descriptor_.is_open()) throw_system_error();
  }

  // `call` is pread or pwrite.
  template <class Call, class Byte>
  void move(Call call, Index offset, std::span<Byte> bytes) const {
    for (Index done = 0; done < std::ssize(bytes);) {
      const ssize_t moved = call(descriptor_.get(), bytes.data() + done, bytes.size() - done, offset + done);
      if (moved == 0) throw Error("the file is cut off");
      if (moved < 0 && errno != EINTR) throw_system_error();
      done += std::max<ssize_t>(moved, 0);
    }
  }

  // A network file system may report a failed write only now.
  void finish() {
    if (close(descriptor_.release()) != 0) throw_system_error();
  }

 private:
  Descriptor descriptor_;
};

// Where a rank's part lies in a .npy file: equal runs of bytes, in blocks.
class PartInFile {
 public:
  PartInFile(const NpyHeader& header, Index header_bytes, Region part) {
    Shape shape = header.shape;
    if (header.fortran_order) {
      std::swap(shape.height, shape.width);
      part = {0, part.col, part.row, part.width, part.height};
    }
    const bool has_channels_together = (shape.filters != 0) == header.fortran_order;
    const auto pixel = static_cast<Index>(header.item_bytes) * (has_channels_together ? shape.channels : 1);
    const bool has_whole_rows = part.width == shape.width;
    first_ = header_bytes + (part.row * shape.width + part.col) * pixel;
    run_ = (has_whole_rows ? part.cells() : part.width) * pixel;
    runs_a_block_ = has_whole_rows ? 1 : part.height;
    run_pitch_ = shape.width * pixel;
    block_pitch_ = shape.plane_cells() * pixel;
  }

  // Calls visit(offset, stretch) for the part's next bytes.
  template <class Byte, class Visit>
  void next(std::span<Byte> bytes, const Visit& visit) {
    while (!bytes.empty()) {
      const Index run = done_ / run_;
      const Index count = std::min(std::ssize(bytes), run_ - done_ % run_);
      visit(first_ + run / runs_a_block_ * block_pitch_ + run % runs_a_block_ * run_pitch_ + done_ % run_,
            bytes.first(count));
      bytes = bytes.subspan(count);
      done_ += count;
    }
  }

 private:
  Index first_;
  Index run_;
  Index runs_a_block_;
  Index run_pitch_;
  Index block_pitch_;
  Index done_ = 0;
};

Contents read_in_parts(Communicator& communicator, const std::filesystem::path& file, Precision precision,
                       Backend& backend) {
  InputFile input(file);
  const NpyHeader header = read_npy_header(input);
  Contents contents{backend.allocate(header.shape, precision), header.holds_truth()};
  const Communicator::Part part = communicator.part_of(*contents.array);
  if (!part.cells) return contents;
  const SharedFile shared(file, O_RDONLY);
  PartInFile place(header, input.position(), part.region);
  read_npy_cells(header, *part.cells, [&](std::span<std::byte> bytes) {
    place.next(bytes, [&](Index offset, std::span<std::byte> stretch) { shared.move(pread, offset, stretch); });
  });
  return contents;
}

void write_part(Communicator& communicator, const std::string& draft, const Array& array, const NpyHeader& header,
                Index header_bytes) {
  const Communicator::Part part = communicator.part_of(array);
  if (!part.cells) return;
  SharedFile shared(draft, O_WRONLY);
  PartInFile place(header, header_bytes, part.region);
  write_npy_cells(header, *part.cells, [&](std::span<const std::byte> bytes) {
    place.next(bytes, [&](Index offset, std::span<const std::byte> stretch) { shared.move(pwrite, offset, stretch); });
  });
  shared.finish();
}

void write_in_parts(Communicator& communicator, const std::filesystem::path& file, const Array& array, bool truth) {
  const NpyHeader header = npy_header_for(array.shape(), array.precision(), truth);
  const std::string text = npy_header_text(header);
  std::optional<OutputFile> output;
  if (communicator.is_root()) output.emplace(file).write(text);
  write_part(communicator, communicator.broadcast(output ? output->draft().string() : "", 0), array, header,
             std::ssize(text));
  communicator.barrier();
  if (output) output->commit();
}

// As the first rank sees it. A pipe or a device has no places to write at.
bool goes_in_parts(Communicator& communicator, const std::filesystem::path& file) {
  return communicator.splits_arrays() && kind_of(file) == FileKind::npy &&
         communicator.broadcast_value(communicator.is_root() && is_replaceable(file));
}

}  // namespace

Contents read_for_all(const std::filesystem::path& file, const ReadOptions& options, Backend& backend) {
  Communicator& communicator = backend.communicator();
  if (!goes_in_parts(communicator, file)) {
    const Contents whole = communicator.is_root() ? read_array(file, options, backend.local()) : Contents();
    return {communicator.split(whole.array, 0), communicator.broadcast_value(whole.truth)};
  }
  return naming_the_file("read", file, [&] { return read_in_parts(communicator, file, options.precision, backend); });
}

void write_array(Communicator& communicator, const std::filesystem::path& file, const ArrayPtr& array,
                 const WriteOptions& options) {
  if (!goes_in_parts(communicator, file)) {
    if (const ArrayPtr whole = communicator.gather(array, false)) write_array(file, *whole, options);
    return;
  }
  naming_the_file("write", file, [&] {
    check_options(FileKind::npy, options);
    write_in_parts(communicator, file, *array, options.truth);
  });
}

}  // namespace cnum::io
