// The one way that cells travel: each rank holds a rectangle of an image, and wants some windows of it.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "backends/mpi/ranks.h"

namespace cnum::mpi {

using RectOfRank = std::function<Rect(int rank)>;
using Windows = std::vector<std::shared_ptr<Array>>;

// What this rank sends and receives. A window that passes the image's edge wraps around.
struct Exchange {
  struct Move {
    std::size_t window;
    Rect area;  // From the corner of the sender's rectangle, or of the receiver's window.
  };
  using MovesByPeer = std::map<int, std::vector<Move>>;

  Exchange(const Ranks& ranks, const Rect& image, const RectOfRank& held,
           const std::function<std::vector<Rect>(int rank)>& wanted);
  // For the strips of pieces_of().
  static Exchange for_halos(const Ranks& ranks, const Shape& shape, Boundary::Kind boundary, Depth depth);

  std::vector<Rect> windows;
  MovesByPeer out;
  MovesByPeer in;
};

// One array's cells under way. They are copied at once, so the source may change meanwhile.
class Fetch {
 public:
  // `held` is null on a rank that holds nothing. The windows get the channels of `shape`, from `first_channel` on.
  // The exchange must outlive it.
  Fetch(Ranks& ranks, const Exchange& exchange, const Array* held, const Shape& shape, Precision precision,
        Index first_channel = 0);

  // Waits for the cells. An empty window is null.
  Windows windows();

 private:
  using Parcel = std::vector<std::byte>;

  // Calls visit(window, region, bytes) in the order of a parcel, and gives its size.
  template <class Visit>
  std::size_t walk(const std::vector<Exchange::Move>& moves, Visit visit) const;

  Ranks& ranks_;
  const Exchange& exchange_;
  Shape shape_;
  Precision precision_;
  std::vector<Parcel> sent_;
  std::map<int, Parcel> received_;
  std::unique_ptr<Delivery> delivery_;  // Last, so that the parcels outlive it.
};

// Copies what each strip owns from its result into that of the first piece, the part.
void update_halos(const std::vector<Piece>& pieces, const Windows& results);

}  // namespace cnum::mpi
