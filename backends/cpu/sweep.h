#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backends/cpu/context.h"
#include "backends/cpu/host_array.h"
#include "backends/cpu/routine.h"

namespace cnum::cpu {

// One pass of a routine with one output over a canvas. The canvas is cut into pieces, and those are dealt out in
// chunks; neither depends on the number of threads, so nor does the order of a sum.
template <class Cell>
class Sweep {
 public:
  // The routine and the inputs must outlive it.
  Sweep(Context& context, const Canvas& canvas, const Routine& routine, std::span<const Field> inputs);
  ~Sweep();

  void store(HostArray& result);
  double reduce(Reduction reduction);
  // Stops at the first find. `hint` is where to look first, and is set to where that was.
  bool any_positive(const Rect& area, Index& hint);
  // Of the first channel.
  Cell at(Index row, Index col);

 private:
  struct Piece {
    Index channel;
    Rect area;
  };
  class Worker;

  Piece piece(Index index) const;
  Worker& worker(int index);
  double reduce_piece(Index index, const Rect& area, Reduction reduction, int worker_index);
  // Calls visit(chunk, piece, worker) for every piece, and in order within a chunk.
  template <class Visit>
  void for_each_piece(Visit visit);

  Context& context_;
  Canvas canvas_;
  const Routine& routine_;
  std::span<const Field> inputs_;
  Index piece_height_;
  Index piece_width_;
  Index pieces_;
  Index pieces_per_chunk_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

// The array that `routine` computes from `inputs`.
ArrayPtr compute(Context& context, const Canvas& canvas, const Routine& routine, std::span<const Field> inputs,
                 const Shape& shape, Precision precision);

}  // namespace cnum::cpu
