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

// A rank waits for others only in a barrier, or straight after one. A rank that fails enters the next barrier through
// fail(), and the others throw FailedElsewhere there. So nothing hangs, and afterwards all are in step again.
// This class itself is a single process, so callers need no case for that.
class Communicator {
 public:
  struct Part {
    Region region;                 // Of each channel.
    std::shared_ptr<Array> cells;  // An array of Backend::local(); null if this rank holds nothing.
  };

  virtual ~Communicator() = default;

  static Communicator& single() {
    static Communicator process;
    return process;
  }

  // These concern this rank only.
  virtual int rank() const { return 0; }
  virtual int size() const { return 1; }
  // The root prints, and writes the files.
  bool is_root() const { return rank() == 0; }
  // Whether arrays are in parts. Only then is part_of() of use.
  virtual bool splits_arrays() const { return false; }
  virtual Part part_of(const Array& /*array*/) const { return {}; }

  virtual void barrier() {}
  virtual void fail(const std::string& /*message*/) {}

  // Gives every rank the text of rank `from`.
  virtual std::string broadcast(std::string text, int /*from*/) { return text; }
  template <class Plain>
  Plain broadcast_value(Plain value, int from = 0) {
    std::memcpy(&value, broadcast({reinterpret_cast<const char*>(&value), sizeof value}, from).data(), sizeof value);
    return value;
  }
  // Each number becomes its sum over the ranks.
  virtual void all_reduce(std::span<double> /*numbers*/) {}

  // From the holder's local array. Null gives null.
  virtual ArrayPtr split(const ArrayPtr& whole, int /*holder*/) { return whole; }
  // As a local array: on every rank, or else on the root, with null on the others. Null gives null.
  virtual ArrayPtr gather(const ArrayPtr& array, bool /*everywhere*/) { return array; }
};

}  // namespace cnum
