#include "backends/mpi/fetch.h"

namespace cnum::mpi {
namespace {

// Calls visit(area in the image, the same area from the window's corner) for each piece of a window that is `held`.
template <class Visit>
void for_each_overlap(const Rect& window, const Rect& held, const Rect& image, const Visit& visit) {
  if (window.empty() || held.empty()) return;
  const auto first_copy = [](Index position, Index size) {
    return position - resolve(Boundary::Kind::periodic, position, size);
  };
  for (Index down = first_copy(window.top, image.bottom); down < window.bottom; down += image.bottom) {
    for (Index across = first_copy(window.left, image.right); across < window.right; across += image.right) {
      const Rect overlap = held.moved(down, across).within(window);
      if (!overlap.empty()) visit(overlap.moved(-down, -across), overlap.moved(-window.top, -window.left));
    }
  }
}

}  // namespace

Exchange::Exchange(const Ranks& ranks, const Rect& image, const RectOfRank& held,
                   const std::function<std::vector<Rect>(int)>& wanted)
    : windows(wanted(ranks.rank())) {
  const Rect mine = held(ranks.rank());
  for (int peer = 0; peer < ranks.size(); ++peer) {
    for (const Rect& window : wanted(peer)) {
      for_each_overlap(window, mine, image, [&](const Rect& area, const Rect&) {
        out[peer].push_back({0, area.moved(-mine.top, -mine.left)});
      });
    }
    for (std::size_t window = 0; window < windows.size(); ++window) {
      for_each_overlap(windows[window], held(peer), image, [&](const Rect&, const Rect& area) {
        in[peer].push_back({window, area});
      });
    }
  }
}

Exchange Exchange::for_halos(const Ranks& ranks, const Shape& shape, Boundary::Kind boundary, Depth depth) {
  const Partition cut = ranks.partition(shape);
  const auto strips = [&](int rank) {
    std::vector<Rect> all;
    for (const Piece& piece : pieces_of(cut, rank, boundary, depth)) all.push_back(all.empty() ? Rect() : piece.window);
    return all;
  };
  return {ranks, cut.whole(), [&](int rank) { return cut.part(rank); }, strips};
}

template <class Visit>
std::size_t Fetch::walk(const std::vector<Exchange::Move>& moves, Visit visit) const {
  std::size_t bytes = 0;
  for (const auto& [window, area] : moves) {
    for (Index channel = 0; channel < shape_.channels; ++channel) {
      visit(window, region_of(area, channel), bytes);
      bytes += area.height() * area.width() * cell_bytes(precision_);
    }
  }
  return bytes;
}

Fetch::Fetch(Ranks& ranks, const Exchange& exchange, const Array* held, const Shape& shape, Precision precision,
             Index first_channel)
    : ranks_(ranks), exchange_(exchange), shape_(shape), precision_(precision) {
  const auto size_of = [&](const std::vector<Exchange::Move>& moves) { return walk(moves, [](auto...) {}); };
  std::vector<Transport::Message> out;
  std::vector<Transport::Message> in;
  for (const auto& [peer, moves] : exchange.out) {
    Parcel& parcel = peer == ranks.rank() ? received_[peer] : sent_.emplace_back();
    parcel.resize(size_of(moves));
    walk(moves, [&](std::size_t, Region region, std::size_t at) {
      region.channel += first_channel;
      held->read(region, &parcel[at]);
    });
    if (peer != ranks.rank()) out.push_back({peer, parcel});
  }
  for (const auto& [peer, moves] : exchange.in) {
    if (peer != ranks.rank()) in.push_back({peer, received_[peer] = Parcel(size_of(moves))});
  }
  delivery_ = ranks.after_barrier().exchange(out, in);
}

Windows Fetch::windows() {
  delivery_.reset();  // This waits. It comes first, as memory is then freed.
  sent_.clear();
  Windows all;
  for (const Rect& window : exchange_.windows)
    all.push_back(window.empty() ? nullptr : ranks_.local().allocate(shape_in(window, shape_), precision_));
  for (const auto& [peer, moves] : exchange_.in) {
    const Parcel parcel = std::move(received_.at(peer));
    walk(moves,
         [&](std::size_t window, const Region& region, std::size_t at) { all[window]->write(region, &parcel[at]); });
  }
  return all;
}

void update_halos(const std::vector<Piece>& pieces, const Windows& results) {
  std::vector<std::byte> cells;
  for (std::size_t strip = 1; strip < pieces.size(); ++strip) {
    const Rect& border = pieces[strip].owned;
    cells.resize(border.height() * border.width() * cell_bytes(results[0]->precision()));
    for (Index channel = 0; channel < results[0]->shape().channels; ++channel) {
      results[strip]->read(region_of(pieces[strip].inside(border), channel), cells.data());
      results[0]->write(region_of(pieces[0].inside(border), channel), cells.data());
    }
  }
}

}  // namespace cnum::mpi
