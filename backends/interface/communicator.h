// The ranks of a cluster. Each runs the whole script and holds a part of every array, so all of them make the same
// calls in the same order: those below, those of their back end, and Array::read.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <string>

#include "backends/base/array.h"

namespace cnum {

class Backend;

// A file of which each rank reads or writes its own stretches. Its errors give the cause alone.
class SharedFile {
 public:
  virtual ~SharedFile() = default;

  virtual void read_at(Index offset, std::span<std::byte> bytes) = 0;
  virtual void write_at(Index offset, std::span<const std::byte> bytes) = 0;
  // Reports what the destructor cannot.
  virtual void close() = 0;
};

// A rank waits for others only in a barrier, or straight after one. A rank that fails enters the next barrier through
// fail(), and the others throw FailedElsewhere there. So nothing hangs, and afterwards all are in step again.
class Communicator {
 public:
  struct Part {
    Region region;                 // Of each channel.
    std::shared_ptr<Array> cells;  // An array of local(); null if this rank holds nothing.
  };

  virtual ~Communicator() = default;

  // These concern this rank only.
  virtual int rank() const = 0;
  virtual int size() const = 0;
  // The first rank prints, and writes the files.
  bool is_root() const { return rank() == 0; }
  virtual Backend& local() = 0;
  virtual Part part_of(const Array& array) const = 0;
  // The file exists.
  virtual std::unique_ptr<SharedFile> open(const std::string& file, bool to_write) = 0;

  virtual void barrier() = 0;
  virtual void fail(const std::string& message) = 0;

  // Gives every rank the root's text.
  virtual std::string broadcast(std::string text, int root) = 0;
  template <class Plain>
  Plain broadcast_value(Plain value, int root = 0) {
    std::memcpy(&value, broadcast({reinterpret_cast<const char*>(&value), sizeof value}, root).data(), sizeof value);
    return value;
  }
  // Each number becomes its sum over the ranks.
  virtual void all_reduce(std::span<double> numbers) = 0;

  // From the holder's array of local(). Null gives null.
  virtual ArrayPtr split(const ArrayPtr& whole, int holder) = 0;
  // As an array of local(): on every rank, or else on the first, with null on the others.
  virtual ArrayPtr gather(const Array& array, bool everywhere) = 0;
};

// Whether this is the rank that writes, or there is no cluster.
inline bool is_root(const Communicator* communicator) { return communicator == nullptr || communicator->is_root(); }

}  // namespace cnum
