// All that cnum asks of MPI. It is a module, as starting MPI takes a fifth of a second.
#pragma once

#include <memory>
#include <span>

#include "backends/interface/communicator.h"

namespace cnum::mpi {

// Its destructor waits until every message has gone or come.
class Delivery {
 public:
  virtual ~Delivery() = default;
};

// Ranks lie on a torus of `rows` rows, in reading order. A fault of MPI itself ends the whole job.
class Transport {
 public:
  struct Message {
    int peer;
    std::span<std::byte> bytes;
  };

  virtual ~Transport() = default;

  virtual int least(int mine) = 0;
  virtual void broadcast(std::span<std::byte> bytes, int from) = 0;
  virtual void all_reduce(std::span<double> numbers) = 0;
  // Likewise, but rank r gets only the r-th stretch of the sums, of counts[r] numbers.
  virtual void reduce_scatter(std::span<const double> numbers, std::span<const int> counts, double* mine) = 0;
  virtual std::unique_ptr<Delivery> exchange(std::span<const Message> out, std::span<const Message> in) = 0;

  int rank = 0;
  int local_rank = 0;  // Among the ranks on its machine.
  int ranks = 1;
  int rows = 1;
};

}  // namespace cnum::mpi

// The process's one transport. Unless the program has started MPI itself, this does, and ends it at exit.
extern "C" __attribute__((visibility("default"))) cnum::mpi::Transport* cnum_transport();
