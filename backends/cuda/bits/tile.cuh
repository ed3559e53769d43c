// The part of a rule's kernel that is the same for every rule. The rule's constants go before it, and its take_steps()
// after. source.h has the design.

using Bits = unsigned;
using cnum::cuda::bits::RuleCall;

// Bit i of the table is the result where a, b and c are bits 0, 1 and 2 of i.
template <int kTable>
CNUM_DEVICE Bits gate(Bits a, Bits b, Bits c) {
#ifdef __CUDACC__
  Bits result;
  asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(c), "r"(b), "r"(a), "n"(kTable));
  return result;
#else
  const auto of_a = [&](int table) { return (table & 1 ? ~a : 0) | (table & 2 ? a : 0); };
  const auto of_a_and_b = [&](int table) { return (~b & of_a(table)) | (b & of_a(table >> 2)); };
  return (~c & of_a_and_b(kTable)) | (c & of_a_and_b(kTable >> 4));
#endif
}

// The cells that lie from 1 to 31 rows below those of `upper`.
CNUM_DEVICE Bits below(Bits upper, Bits lower, int rows) {
#ifdef __CUDACC__
  return __funnelshift_r(upper, lower, rows);
#else
  return upper >> rows | lower << (32 - rows);
#endif
}

CNUM_DEVICE int least(int a, int b) { return a < b ? a : b; }
CNUM_DEVICE int within(int place, int size) { return place < 0 ? 0 : least(place, size - 1); }
CNUM_DEVICE int wrapped(int place, int size) {
  return place >= 0 && place < size ? place : (place % size + size) % size;
}

// The row or column that stands for `place` under `zeroflux` or `nearest`. It is no further from any inside the image.
CNUM_DEVICE int reflected(int boundary, int place, int size) {
  if (boundary == kNearest || (place >= 0 && place < size)) return within(place, size);
  const unsigned turn = unsigned(place < 0 ? -1 - place : place) % (2u * size);
  return int(turn < unsigned(size) ? turn : 2u * size - 1 - turn);
}

// A thread's view of its block's tile. What is read beyond the tile is arbitrary, and spoils only the halo.
struct Tile {
  const RuleCall& call;
  const Thread& thread;
  Bits* words;
  int me, lane, first;  // The thread, its word in a column, and the first column of its run.
  int top, left;        // The tile's corner in the image: a word and a column.
  long long channel;

  CNUM_DEVICE Tile(const RuleCall& call, const Thread& thread)
      : call(call), thread(thread), words(static_cast<Bits*>(thread.shared()) + kPad), me(thread.index()) {
    const int block = thread.block();
    lane = me % call.lanes;
    first = me / call.lanes * kRun;
    top = block % call.tiles_down * (call.lanes - 2 * call.halo_words) - call.halo_words;
    left = block / call.tiles_down % call.tiles_across * (cols() - 2 * call.halo_cols) - call.halo_cols;
    channel = block / call.tiles_down / call.tiles_across;
  }

  CNUM_DEVICE int cols() const { return call.bands * kRun; }
  CNUM_DEVICE bool reflects() const { return call.boundary == kZeroflux || call.boundary == kNearest; }
  CNUM_DEVICE int column_words() const { return (call.height + 31) / 32; }
  CNUM_DEVICE long long in_memory(int col) const { return (channel * call.width + col) * column_words(); }
  // Neighbouring threads have neighbouring words, and so different banks.
  CNUM_DEVICE int in_tile(int col) const { return col % kRun * kStride + col / kRun * call.lanes; }
  CNUM_DEVICE Bits& own(int plane, int k) const { return words[plane * kPlaneWords + k * kStride + me]; }

  // The thread's word of the column that stands for the k-th of its run, in plane 0.
  CNUM_DEVICE const Bits* column(int k) const {
    const int col = reflects() ? reflected(call.boundary, left + first + k, call.width) - left : first + k;
    return words + in_tile(within(col, cols())) + lane;
  }

  // Cells beyond a fixed boundary get its value.
  CNUM_DEVICE void put(int plane, int k, Bits word) const {
    const int rows = call.height - 32 * (top + lane);
    const int col = left + first + k;
    const bool is_outside = top + lane < 0 || rows <= 0 || col < 0 || col >= call.width;
    const Bits kept = call.boundary != kFixed ? ~0u : is_outside ? 0 : ~0u >> (32 - least(rows, 32));
    own(plane, k) = kOutside >> plane & 1 ? word | ~kept : word & kept;
  }

  // As if the boundary were periodic. Any other then overwrites the cells outside, or does not read them.
  CNUM_DEVICE void load(int plane, const Bits* from) const {
    Bits run[kRun] = {};
    int row = wrapped(32 * (top + lane), call.height);
    for (int filled = 0; filled < 32;) {
      const int count = least(least(32 - filled, 32 - row % 32), call.height - row);
      CNUM_EACH(k, kRun) {
        const Bits word = from[in_memory(wrapped(left + first + k, call.width)) + row / 32];
        run[k] |= (word >> row % 32 & ~0u >> (32 - count)) << filled;
      }
      filled += count;
      row = row + count < call.height ? row + count : 0;
    }
    CNUM_EACH(k, kRun) put(plane, k, run[k]);
  }

  CNUM_DEVICE void store(int plane, Bits* to) const {
    if (lane < call.halo_words || lane >= call.lanes - call.halo_words || top + lane >= column_words()) return;
    CNUM_EACH(k, kRun) {
      const int col = first + k;
      if (col < call.halo_cols || col >= cols() - call.halo_cols || left + col >= call.width) continue;
      to[in_memory(left + col) + top + lane] = own(plane, k);
    }
  }

  // Makes what was put to those planes ready for reading, with the rows that are reflected above and below the image.
  CNUM_DEVICE void share(int first_plane, int end_plane) const {
    thread.barrier();
    if (!reflects() || (top >= 0 && 32 * (top + call.lanes) <= call.height)) return;
    for (int col = me; col < cols(); col += kThreads) {
      for (int i = 0; i < 2 * kHaloRows; ++i) {
        const int row = i < kHaloRows ? -1 - i : call.height + i - kHaloRows;
        const int to = row - 32 * top;
        const int from = reflected(call.boundary, row, call.height) - 32 * top;
        if (to != within(to, 32 * call.lanes) || from != within(from, 32 * call.lanes)) continue;
        for (int plane = first_plane; plane < end_plane; ++plane) {
          Bits* const cells = words + plane * kPlaneWords + in_tile(col);
          cells[to / 32] = (cells[to / 32] & ~(1u << to % 32)) | (cells[from / 32] >> from % 32 & 1) << to % 32;
        }
      }
    }
    thread.barrier();
  }
};

CNUM_DEVICE void take_steps(const Tile& tile, int steps);

CNUM_KERNEL(RuleCall, kThreads, 2) {
  const Tile tile(call, thread);
  CNUM_NO_UNROLL
  for (int plane = 0; plane < kInputPlanes; ++plane) {
    tile.load(plane, plane < kStatePlanes ? call.state + plane * call.plane_words
                                          : call.constants + (plane - kStatePlanes) * call.plane_words);
  }
  tile.share(0, kInputPlanes);
  take_steps(tile, call.steps);
  for (int plane = 0; plane < kStatePlanes; ++plane) tile.store(plane, call.next_state + plane * call.plane_words);
}
