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

Plan::Plan(const Crew& crew, const Rect& image, const RectOfRank& held,
           const std::function<std::vector<Rect>(int)>& wanted)
    : windows(wanted(crew.rank())) {
  const Rect mine = held(crew.rank());
  for (int peer = 0; peer < crew.size(); ++peer) {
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

Plan Plan::for_rims(const Crew& crew, const Shape& shape, Boundary::Kind boundary, Depth depth) {
  const Partition cut = crew.partition(shape);
  const auto strips = [&](int rank) {
    std::vector<Rect> all;
    for (const Piece& piece : pieces_of(cut, rank, boundary, depth)) all.push_back(all.empty() ? Rect() : piece.window);
    return all;
  };
  return {crew, cut.whole(), [&](int rank) { return cut.part(rank); }, strips};
}

template <class Visit>
std::size_t Fetch::walk(const std::vector<Plan::Move>& moves, Visit visit) const {
  std::size_t bytes = 0;
  for (const auto& [window, area] : moves) {
    for (Index channel = 0; channel < shape_.channels; ++channel) {
      visit(window, region_of(area, channel), bytes);
      bytes += area.height() * area.width() * cell_bytes(precision_);
    }
  }
  return bytes;
}

Fetch::Fetch(Crew& crew, const Plan& plan, const Array* held, const Shape& shape, Precision precision,
             Index first_channel)
    : crew_(crew), plan_(plan), shape_(shape), precision_(precision) {
  const auto size_of = [&](const std::vector<Plan::Move>& moves) { return walk(moves, [](auto...) {}); };
  std::vector<Transport::Message> out;
  std::vector<Transport::Message> in;
  for (const auto& [peer, moves] : plan.out) {
    Parcel& parcel = peer == crew.rank() ? received_[peer] : sent_.emplace_back();
    parcel.resize(size_of(moves));
    walk(moves, [&](std::size_t, Region region, std::size_t at) {
      region.channel += first_channel;
      held->read(region, &parcel[at]);
    });
    if (peer != crew.rank()) out.push_back({peer, parcel});
  }
  for (const auto& [peer, moves] : plan.in) {
    if (peer != crew.rank()) in.push_back({peer, received_[peer] = Parcel(size_of(moves))});
  }
  delivery_ = crew.after_meeting().exchange(out, in);
}

void Fetch::wait() {
  delivery_.reset();
  sent_.clear();
}

void Fetch::fill(const Windows& windows) {
  wait();
  for (const auto& [peer, moves] : plan_.in) {
    const Parcel parcel = std::move(received_.at(peer));
    walk(moves, [&](std::size_t window, const Region& region, std::size_t at) {
      windows[window]->write(region, &parcel[at]);
    });
  }
}

Windows Fetch::windows() {
  wait();  // First, as that frees memory.
  Windows all;
  for (const Rect& window : plan_.windows)
    all.push_back(window.empty() ? nullptr : crew_.alone().allocate(shape_in(window, shape_), precision_));
  fill(all);
  return all;
}

void mend_rims(const std::vector<Piece>& pieces, const Windows& results) {
  std::vector<std::byte> cells;
  for (std::size_t strip = 1; strip < pieces.size(); ++strip) {
    const Rect& rim = pieces[strip].owned;
    cells.resize(rim.height() * rim.width() * cell_bytes(results[0]->precision()));
    for (Index channel = 0; channel < results[0]->shape().channels; ++channel) {
      results[strip]->read(region_of(pieces[strip].inside(rim), channel), cells.data());
      results[0]->write(region_of(pieces[0].inside(rim), channel), cells.data());
    }
  }
}

}  // namespace cnum::mpi
