// Device memory: a pool of buffers, and the arrays and tables that live in them.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <vector>

#include "backends/base/array.h"
#include "backends/cuda/device.h"

namespace cnum::cuda {

class Memory;

struct Recycle {
  std::shared_ptr<Memory> memory;
  std::size_t bytes = 0;

  void operator()(void* address) const noexcept;
};

// It may be dropped while kernels that use it are still queued: its next user is queued behind them.
using Buffer = std::unique_ptr<void, Recycle>;

// Allocating on a GPU is slow and freeing waits for all its work, so dropped buffers are kept for reuse.
class Memory : public std::enable_shared_from_this<Memory> {
 public:
  explicit Memory(std::shared_ptr<Device> device);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() { shrink_to(0); }

  Device& device() const { return *device_; }

  // Throws Error if there is no room, even with the pool emptied.
  Buffer allocate(std::size_t bytes);
  Buffer upload(const void* data, std::size_t bytes);

 private:
  friend Recycle;

  struct Spare {
    void* address;
    std::size_t bytes;
  };

  void keep(const Spare& spare) noexcept;
  void drop_oldest() noexcept;
  void shrink_to(std::size_t bytes) noexcept;

  std::shared_ptr<Device> device_;
  std::vector<Spare> spares_;  // The oldest first.
  std::size_t spare_bytes_ = 0;
};

// A Table, with the buffer that it needs if it is long.
template <class TableType>
class Uploaded {
 public:
  template <class Item>
  Uploaded(Memory& memory, const std::vector<Item>& items) {
    table_.count = static_cast<int>(items.size());
    if (items.size() <= table_.carried.size()) {
      std::ranges::copy(items, table_.carried.begin());
    } else {
      buffer_ = memory.upload(items.data(), items.size() * sizeof(Item));
      table_.stored = static_cast<const Item*>(buffer_.get());
    }
  }

  const TableType& table() const { return table_; }

 private:
  TableType table_;
  Buffer buffer_;
};

struct Extremes {
  double least;
  double most;
};

// Channel after channel and row after row, with no gaps.
class DeviceArray final : public Array {
 public:
  DeviceArray(Memory& memory, const Shape& shape, Precision precision)
      : Array(shape, precision), cells_(memory.allocate(shape.cells() * cell_bytes(precision))) {}

  void* cells() const { return cells_.get(); }

  void read(const Region& region, void* cells) const override;
  void write(const Region& region, const void* cells) override;

  // What the host knows of the cells without a launch: a bound as in bounds.h, and perhaps the way to their extremes.
  double bound = HUGE_VAL;
  std::function<Extremes()> extremes;

 private:
  char* corner_of(const Region& region) const;
  void copy(Transfer::Way way, void* to, const void* from, const Region& region) const;

  Buffer cells_;
};

// `array` is a DeviceArray.
Plane plane_of(const Array& array);

}  // namespace cnum::cuda
