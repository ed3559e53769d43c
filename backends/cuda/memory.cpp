#include "backends/cuda/memory.h"

#include <string>
#include <utility>

#include "backends/base/error.h"

namespace cnum::cuda {
namespace {

// The pool holds at most this many buffers, and this fraction of the device's memory.
constexpr std::size_t kMostSpares = 64;
constexpr std::size_t kSpareFraction = 8;

std::string mebibytes(std::size_t bytes) { return std::to_string((bytes + (1 << 20) - 1) >> 20) + " MiB"; }

// Rough, so that the loop takes little time beside the copy.
template <class Real>
double rough_bound(const void* cells, Index count) {
  constexpr Real kUsual = 1e6;
  int unusual = 0;
  for (const Real cell : std::span(static_cast<const Real*>(cells), count)) unusual |= std::abs(cell) <= kUsual ? 0 : 1;
  return unusual == 0 ? kUsual : HUGE_VAL;
}

}  // namespace

void Recycle::operator()(void* address) const noexcept { memory->keep({address, bytes}); }

Memory::Memory(std::shared_ptr<Device> device) : device_(std::move(device)) {
  spares_.reserve(kMostSpares);  // keep() must not throw.
}

Buffer Memory::allocate(std::size_t bytes) {
  const auto spare = std::ranges::find(spares_, bytes, &Spare::bytes);
  void* address = nullptr;
  if (spare != spares_.end()) {
    address = spare->address;
    spare_bytes_ -= bytes;
    spares_.erase(spare);
  } else {
    address = device_->allocate(bytes);
  }
  if (address == nullptr) {
    shrink_to(0);
    address = device_->allocate(bytes);
  }
  if (address == nullptr) {
    const Device::Description& device = device_->description();
    throw Error("out of memory on " + device.model + ": there is no room for another " + mebibytes(bytes) + " in its " +
                mebibytes(device.memory_bytes) + "; use smaller images, or -b mc");
  }
  return {address, Recycle{shared_from_this(), bytes}};
}

Buffer Memory::upload(const void* data, std::size_t bytes) {
  Buffer buffer = allocate(bytes);
  device_->copy({Transfer::Way::to_device, buffer.get(), data, bytes});
  return buffer;
}

void Memory::keep(const Spare& spare) noexcept {
  const std::size_t most_bytes = device_->description().memory_bytes / kSpareFraction;
  if (spare.bytes > most_bytes) return device_->release(spare.address, spare.bytes);
  shrink_to(most_bytes - spare.bytes);
  if (spares_.size() == kMostSpares) drop_oldest();
  device_->forget(spare.address, spare.bytes);
  spares_.push_back(spare);
  spare_bytes_ += spare.bytes;
}

void Memory::drop_oldest() noexcept {
  device_->release(spares_.front().address, spares_.front().bytes);
  spare_bytes_ -= spares_.front().bytes;
  spares_.erase(spares_.begin());
}

void Memory::shrink_to(std::size_t bytes) noexcept {
  while (spare_bytes_ > bytes) drop_oldest();
}

void DeviceArray::read(const Region& region, void* cells) const {
  copy(Transfer::Way::to_host, cells, corner_of(region), region);
}

void DeviceArray::write(const Region& region, const void* cells) {
  extremes = nullptr;
  const bool is_single = precision() == Precision::f32;
  bound = std::max(bound,
                   is_single ? rough_bound<float>(cells, region.cells()) : rough_bound<double>(cells, region.cells()));
  copy(Transfer::Way::to_device, corner_of(region), cells, region);
}

char* DeviceArray::corner_of(const Region& region) const {
  const Index cell = (region.channel * shape().height + region.row) * shape().width + region.col;
  return static_cast<char*>(cells()) + cell * cell_bytes(precision());
}

void DeviceArray::copy(Transfer::Way way, void* to, const void* from, const Region& region) const {
  const std::size_t cell = cell_bytes(precision());
  Device& device = cells_.get_deleter().memory->device();
  if (region.width == shape().width) return device.copy({way, to, from, region.cells() * cell});
  Transfer transfer{way, to, from, region.width * cell, static_cast<std::size_t>(region.height)};
  (way == Transfer::Way::to_host ? transfer.from_pitch : transfer.to_pitch) = shape().width * cell;
  device.copy(transfer);
}

Plane plane_of(const Array& array) {
  const Shape& shape = array.shape();
  return {.origin = dynamic_cast<const DeviceArray&>(array).cells(),
          .pitch = shape.width,
          .channel_pitch = shape.channels == 1 ? 0 : shape.plane_cells(),
          .precision = array.precision()};
}

}  // namespace cnum::cuda
