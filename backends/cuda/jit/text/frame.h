// What the host tells a kernel for a Step, beside its fields and numbers. Both sides compile this text.
#ifndef CNUM_FRAME_H
#define CNUM_FRAME_H

namespace cnum::cuda {

// How tiles cover the rows or the columns. Tile i gives results for `core` cells from i * core, and starts `halo`
// before them.
struct Axis {
  int size;
  int core;
  int halo;
  int tiles;
  int wraps;          // Whether cells beyond the image are those of the other side, and take steps like any other.
  int measured_from;  // The speed is taken from here, up to the next.
  int measured_to;
};

// The places of a launch's words. A size is stored as a key, which orders as the number does, with NaN the largest.
enum Finding : unsigned char {
  kArrivals,
  kSpeedKey,
  kLayerKeys,  // For each layer, the largest -x and the largest x.
};

struct Frame {
  Axis rows;
  Axis cols;
  // A round loads a tile, takes steps and stores its core. Between two, all blocks wait for each other.
  int rounds;
  int steps_a_round;
  int last_steps;
  int surveys;                   // Whether it looks for the layers' extremes,
  int measures;                  // and for the speed.
  const void* varying;           // The parameters that vary, as cells: a row for each step, and one more.
  unsigned long long* findings;  // All 0 at the start.
};

struct Source {
  const void* cells;
  long long channel_pitch;
};

}  // namespace cnum::cuda

#endif
