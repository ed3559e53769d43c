// What the kernels for Steps share. A block keeps a tile of the endless plane in registers, and each thread a patch of
// kRows x kCols cells of it. A warp spans the tile's width, so side neighbours come by shuffle, and only the top and
// bottom rows of patches cross shared memory. Cells near the tile's edge go wrong, further in with each step: they are
// its halo. The source defines Real, kRows, kCols, kWarps, kRimRows, kRule, kHasEdges and kMirrors before this.

using namespace cnum::cuda;

constexpr int kHeight = kWarps * kRows;
constexpr int kWidth = kWarp * kCols;
constexpr int kFixedCell = -1;

struct alignas(kCols * sizeof(Real)) Row {
  Real at[kCols];
};

using Patch = Real[kRows][kCols];

// What stands for a row or a column of the tile.
struct Origin {
  int in_image;  // Or kFixedCell.
  int in_tile;
};

struct Shared {
  Row rims[2][kRimRows][kWarp];  // The two take turns, so that one barrier serves an exchange.
  Row plane[kMirrors ? kHeight : 1][kWarp];
  Origin rows[kHeight];
  Origin cols[kWidth];
};

CNUM_DEVICE int clamped(int value, int least, int most) { return value < least ? least : value > most ? most : value; }

// As cnum::resolve().
CNUM_DEVICE int resolved(int place, int size) {
  if (place >= 0 && place < size) return place;
  if (kRule == Rule::fixed) return kFixedCell;
  if (kRule == Rule::nearest) return clamped(place, 0, size - 1);
  if (kRule == Rule::periodic) return (place % size + size) % size;
  place = (place < 0 ? -1 - place : place) % (2 * size);
  return place < size ? place : 2 * size - 1 - place;
}

// A cell whose origin is not in the tile is too far out to matter.
CNUM_DEVICE Origin origin_of(int place, int corner, int side, const Axis& axis) {
  const int in_image = resolved(corner + place, axis.size);
  return {in_image, axis.wraps ? place : clamped(in_image - corner, 0, side - 1)};
}

CNUM_DEVICE Row row_of(const Real (&cells)[kCols]) {
  Row row;
  CNUM_EACH(c, kCols) row.at[c] = cells[c];
  return row;
}

CNUM_DEVICE Real larger(Real a, Real b) { return a > b || a != a ? a : b; }

CNUM_DEVICE bool passes(int first, int count, const Axis& axis) { return first < 0 || first + count > axis.size; }

// Where a thread's patch lies. It is worked out for each use, so that it holds no registers during the steps.
struct Place {
  CNUM_DEVICE Place(const Frame& frame, const Thread& thread) : rows(frame.rows), cols(frame.cols) {
    const unsigned index = thread.fresh_index();
    const int block = thread.fresh_block();
    const int band = block / cols.tiles;
    channel = band / rows.tiles;
    top = (band - channel * rows.tiles) * rows.core - rows.halo;
    left = (block - band * cols.tiles) * cols.core - cols.halo;
    i = index / kWarp * kRows;
    j = index % kWarp * kCols;
  }

  // Whether each row of a patch lies in memory as a Row. Halos and cores are whole patches wide.
  CNUM_DEVICE bool is_aligned() const { return cols.size % kCols == 0; }
  CNUM_DEVICE bool is_plain() const {
    return is_aligned() && !passes(top, kHeight, rows) && !passes(left, kWidth, cols);
  }

  CNUM_DEVICE bool is_core(int r, int c) const { return is_core(i + r, top, rows) && is_core(j + c, left, cols); }
  CNUM_DEVICE bool is_measured(int r, int c) const {
    return is_core(r, c) && is_measured(top + i + r, rows) && is_measured(left + j + c, cols);
  }
  // Of the patch's first cell, in its channel.
  CNUM_DEVICE long long offset() const { return 1LL * (top + i) * cols.size + left + j; }

  const Axis& rows;
  const Axis& cols;
  int channel;
  int top, left;  // The tile's corner in the image.
  int i, j;       // The patch's corner in the tile.

 private:
  CNUM_DEVICE static bool is_core(int place, int corner, const Axis& axis) {
    return place >= axis.halo && place < axis.halo + axis.core && corner + place < axis.size;
  }
  CNUM_DEVICE static bool is_measured(int place, const Axis& axis) {
    return place >= axis.measured_from && place < axis.measured_to;
  }
};

class Tile {
 public:
  CNUM_DEVICE Tile(const Frame& frame, const Thread& thread) : frame_(frame), thread_(thread) {
    const Place at(frame, thread);
    const Axis& rows = frame.rows;
    const Axis& cols = frame.cols;
    is_edge_ = (!rows.wraps && passes(at.top, kHeight, rows)) || (!cols.wraps && passes(at.left, kWidth, cols));
    CNUM_EACH(r, kRows) outside_ |= !rows.wraps && passes(at.top + at.i + r, 1, rows) ? 1U << r : 0;
    CNUM_EACH(c, kCols) outside_ |= !cols.wraps && passes(at.left + at.j + c, 1, cols) ? 1U << (kRows + c) : 0;
    if (at.is_plain()) return;
    for (int i = thread.index(); i < kHeight; i += kWarps * kWarp)
      shared().rows[i] = origin_of(i, at.top, kHeight, rows);
    for (int j = thread.index(); j < kWidth; j += kWarps * kWarp)
      shared().cols[j] = origin_of(j, at.left, kWidth, cols);
    thread.barrier();
  }

  CNUM_DEVICE int warp() const { return static_cast<unsigned>(thread_.index()) / kWarp; }
  CNUM_DEVICE int lane() const { return static_cast<unsigned>(thread_.index()) % kWarp; }
  CNUM_DEVICE Real shuffle(Real value, int lanes) const { return thread_.shuffle(value, lanes); }

  CNUM_DEVICE Source whole(const Real* cells) const { return {cells, 1LL * frame_.rows.size * frame_.cols.size}; }

  CNUM_DEVICE void load(Patch& patch, const Source& source, Real outside) const {
    const Place at(frame_, thread_);
    const Real* cells = static_cast<const Real*>(source.cells) + at.channel * source.channel_pitch;
    const long long width = frame_.cols.size;
    if (at.is_plain()) {
      CNUM_EACH(r, kRows) {
        const Row own = *reinterpret_cast<const Row*>(cells + at.offset() + r * width);
        CNUM_EACH(c, kCols) patch[r][c] = own.at[c];
      }
      return;
    }
    CNUM_EACH(r, kRows) CNUM_EACH(c, kCols) {
      const int row = shared().rows[at.i + r].in_image;
      const int col = shared().cols[at.j + c].in_image;
      const bool is_fixed = kRule == Rule::fixed && (row == kFixedCell || col == kFixedCell);
      patch[r][c] = is_fixed ? outside : cells[row * width + col];
    }
  }

  CNUM_DEVICE void store(const Patch& patch, Real* cells) const {
    const Place at(frame_, thread_);
    const long long width = frame_.cols.size;
    const long long first = at.channel * whole(cells).channel_pitch + at.offset();
    CNUM_EACH(r, kRows) {
      if (!at.is_aligned()) {
        CNUM_EACH(c, kCols) if (at.is_core(r, c)) cells[first + r * width + c] = patch[r][c];
      } else if (at.is_core(r, 0)) {
        *reinterpret_cast<Row*>(cells + (first + r * width)) = row_of(patch[r]);
      }
    }
  }

  // Gives the cells outside the image what the boundary makes of those inside.
  CNUM_DEVICE void mend(Patch& patch, Real value) const {
    if (!kHasEdges) return;
    if (!kMirrors) {
      if (outside_ == 0) return;
      const unsigned outside = unhoisted(outside_);
      CNUM_EACH(r, kRows) CNUM_EACH(c, kCols) if (outside & (1U << r | 1U << (kRows + c))) patch[r][c] = value;
      return;
    }
    if (!is_edge_) return;
    CNUM_EACH(r, kRows) shared().plane[warp() * kRows + r][lane()] = row_of(patch[r]);
    thread_.barrier();
    if (outside_ != 0) {
      const unsigned index = thread_.fresh_index();
      CNUM_EACH(r, kRows) CNUM_EACH(c, kCols) {
        const unsigned j = shared().cols[index % kWarp * kCols + c].in_tile;
        patch[r][c] = shared().plane[shared().rows[index / kWarp * kRows + r].in_tile][j / kCols].at[j % kCols];
      }
    }
    thread_.barrier();
  }

  // Where a thread offers a row, and after exchange(), where the others find it.
  CNUM_DEVICE Row& offered(int place) const { return shared().rims[turn_][place][lane()]; }
  CNUM_DEVICE const Row& received(int place) const { return shared().rims[1 - turn_][place][lane()]; }
  CNUM_DEVICE void exchange() {
    thread_.barrier();
    turn_ = 1 - turn_;
  }

  CNUM_DEVICE void survey(const Patch& patch, int layer) const {
    const Place at(frame_, thread_);
    Real negated = -CNUM_INFINITY;
    Real most = -CNUM_INFINITY;
    CNUM_EACH(r, kRows) CNUM_EACH(c, kCols) {
      if (!at.is_core(r, c)) continue;
      negated = larger(negated, -patch[r][c]);
      most = larger(most, patch[r][c]);
    }
    report(kLayerKeys + 2 * layer, negated);
    report(kLayerKeys + 2 * layer + 1, most);
  }

  CNUM_DEVICE void measure(const Patch& speeds) const {
    const Place at(frame_, thread_);
    Real most = 0;
    CNUM_EACH(r, kRows) CNUM_EACH(c, kCols) if (at.is_measured(r, c)) most = larger(most, speeds[r][c]);
    report(kSpeedKey, most);
  }

 private:
  CNUM_DEVICE Shared& shared() const { return *static_cast<Shared*>(thread_.shared()); }

  // Few warps beat the largest so far, so few need the atomic operation.
  CNUM_DEVICE void report(int finding, Real size) const {
    CNUM_EACH(i, 5) size = larger(size, shuffle(size, kWarp / 2 >> i));
    if (lane() != 0) return;
    constexpr Word kSign = Word{1} << 63;
    const Word bits = bits_of(size);
    const Word key = size != size ? ~Word{0} : bits & kSign ? ~bits : bits | kSign;
    if (key > load_fresh(frame_.findings + finding)) atomic_max(frame_.findings + finding, key);
  }

  const Frame& frame_;
  const Thread& thread_;
  bool is_edge_;
  unsigned outside_ = 0;  // A bit for each row of the patch that the boundary decides, then for each column.
  int turn_ = 0;
};

// A patch with the cells around it that stencils read. kCorners says whether they read any that is neither beside nor
// above or below. Its rows in Shared::rims start at kPlace.
template <int kUp, int kDown, int kLeft, int kRight, bool kCorners, int kPlace>
class Around {
 public:
  // Tile::exchange() must follow, if kUp or kDown is not 0.
  CNUM_DEVICE Around(const Tile& tile, const Patch& patch) : tile_(tile) {
    CNUM_EACH(r, kRows) {
      CNUM_EACH(c, kCols) cells_[kUp + r][kLeft + c] = patch[r][c];
      if (r < kDown || r >= kRows - kUp) tile.offered(place_of(tile.warp(), r)) = row_of(patch[r]);
    }
  }

  // Fetches what row r needs, and the rows before it did not. Late, so that few cells wait in registers.
  CNUM_DEVICE void fetch(int r) {
    if (r == 0) {
      CNUM_EACH(i, kUp + kDown) fetch_row(i - kUp);
    }
    fetch_row(r + kDown);
  }

  CNUM_DEVICE Real operator()(int r, int c) const { return cells_[kUp + r][kLeft + c]; }

 private:
  static constexpr int kOffered = kUp + kDown < kRows ? kUp + kDown : kRows;

  CNUM_DEVICE static int place_of(int warp, int r) {
    return kPlace + warp * kOffered + (r < kDown ? r : r - (kRows - kOffered));
  }
  // Rounded down.
  CNUM_DEVICE static int quotient(int a, int b) { return (a < 0 ? a - b + 1 : a) / b; }

  CNUM_DEVICE void fetch_row(int r) {
    Real* row = cells_[kUp + r] + kLeft;
    const int warps = quotient(r, kRows);
    if (warps != 0) {
      const Row other = tile_.received(place_of(clamped(tile_.warp() + warps, 0, kWarps - 1), r - warps * kRows));
      CNUM_EACH(c, kCols) row[c] = other.at[c];
      if (!kCorners) return;
    }
    CNUM_EACH(i, kLeft + kRight) {
      const int c = i < kLeft ? i - kLeft : i - kLeft + kCols;
      const int lanes = quotient(c, kCols);
      row[c] = tile_.shuffle(row[c - lanes * kCols], lanes);
    }
  }

  const Tile& tile_;
  Real cells_[kUp + kRows + kDown][kLeft + kCols + kRight];
};
