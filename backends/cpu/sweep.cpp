#include "backends/cpu/sweep.h"

#include <atomic>

#include "backends/cpu/interpreter.h"
#include "backends/cpu/transfer.h"

namespace cnum::cpu {
namespace {

constexpr Index kPieceRows = 2 * kGroupRows;
constexpr Index kPieceCells = 512 * kPieceRows;
constexpr Index kChunkOperations = Index{1} << 18;
constexpr std::size_t kManyLoads = 256;  // Past this, smaller pieces keep their copies from filling memory.

Index piece_width(const Canvas& canvas, const Routine& routine, Index height) {
  const Index cells = routine.loads.size() > kManyLoads ? kPieceCells / 16 : kPieceCells;
  const Index wanted =
      align_down(cells / std::min(height, kPieceRows), kGroupVectors * kMaxVectorBytes / Index{sizeof(float)});
  return std::min(canvas.width, wanted);
}

}  // namespace

// One thread's means of computing pieces: an interpreter, and room for a copy of each load and for the result.
template <class Cell>
class Sweep<Cell>::Worker {
 public:
  explicit Worker(const Sweep& sweep)
      : sweep_(sweep),
        lanes_(sweep.context_.template kernels<Cell>().lanes),
        interpreter_(sweep.routine_, sweep.context_.template kernels<Cell>(), sweep.canvas_),
        buffer_(total_cells() * sizeof(Cell), {sweep.canvas_.height, sweep.canvas_.width}),
        loads_(sweep.routine_.loads.size()) {}

  // Computes into `destination` if there is one, and gives where the result is.
  View<Cell> compute(const Piece& piece, View<Cell> destination = {}) {
    Cell* room = buffer_.cells<Cell>();
    for (std::size_t i = 0; i < loads_.size(); ++i) {
      const Load& load = sweep_.routine_.loads[i];
      loads_[i] = fetch(load, piece, room);
      room += cells(load.margin);
    }
    const View<Cell> result = destination.origin != nullptr ? destination : View<Cell>{room, pitch({})};
    interpreter_.aim(piece.area, loads_, {&result, 1});
    interpreter_.run(piece.area);
    return result;
  }

 private:
  Index pitch(const Margin& margin) const {
    return round_up(margin.left, lanes_) + round_up(sweep_.piece_width_ + margin.right, kGroupVectors * lanes_);
  }
  Index cells(const Margin& margin) const { return (margin.up + sweep_.piece_height_ + margin.down) * pitch(margin); }

  Index total_cells() const {
    Index total = cells({}) + (sweep_.canvas_.is_low() ? 0 : kGroupRows * pitch(sweep_.routine_.margin));
    for (const Load& load : sweep_.routine_.loads) total += cells(load.margin);
    return total;
  }

  // What needs no boundary, turning or conversion is read where it lies; anything else is copied to `room`.
  View<Cell> fetch(const Load& load, const Piece& piece, Cell* room) const {
    const Canvas& canvas = sweep_.canvas_;
    const Field& input = sweep_.inputs_[load.input];
    const Rect area = piece.area.moved(load.down, load.right).grown(load.margin);
    const auto* array = std::get_if<ArrayPtr>(&input);
    const Rect read = area.grown({.down = 1}, canvas.is_low() ? 0 : kGroupRows - 1);
    if (canvas.col_step() == 1 && read.within(canvas.area()) == read && array != nullptr &&
        cell_bytes((*array)->precision()) == sizeof(Cell)) {
      const View<Cell> cells{HostArray::of(*array).channel<Cell>(piece.channel), canvas.width};
      return cells.moved(area.top + load.margin.up, area.left + load.margin.left);
    }
    const View<Cell> copy =
        View<Cell>{room, pitch(load.margin)}.moved(load.margin.up, round_up(load.margin.left, lanes_));
    gather(input, piece.channel, canvas, area, copy.moved(-load.margin.up, -load.margin.left));
    return copy;
  }

  const Sweep& sweep_;
  Index lanes_;
  Interpreter<Cell> interpreter_;
  Buffer buffer_;
  std::vector<View<Cell>> loads_;
};

template <class Cell>
Sweep<Cell>::Sweep(Context& context, const Canvas& canvas, const Routine& routine, std::span<const Field> inputs)
    : context_(context),
      canvas_(canvas),
      routine_(routine),
      inputs_(inputs),
      piece_height_(std::min(canvas.height, std::max(kPieceRows, band_height(routine)))),
      piece_width_(piece_width(canvas, routine, piece_height_)),
      pieces_(canvas.channels * divide_up(canvas.height, piece_height_) * divide_up(canvas.width, piece_width_)),
      pieces_per_chunk_(divide_up(kChunkOperations, piece_height_ * piece_width_ * routine.operations)),
      workers_(1) {}

template <class Cell>
Sweep<Cell>::~Sweep() = default;

template <class Cell>
auto Sweep<Cell>::piece(Index index) const -> Piece {
  const Index across = divide_up(canvas_.width, piece_width_);
  const Index down = divide_up(canvas_.height, piece_height_);
  const Rect first{0, piece_height_, 0, piece_width_};
  const Rect area = first.moved(index / across % down * piece_height_, index % across * piece_width_);
  return {index / across / down, area.within(canvas_.area())};
}

template <class Cell>
auto Sweep<Cell>::worker(int index) -> Worker& {
  if (!workers_[index]) workers_[index] = std::make_unique<Worker>(*this);
  return *workers_[index];
}

template <class Cell>
template <class Visit>
void Sweep<Cell>::for_each_piece(Visit visit) {
  const auto cells = static_cast<double>(canvas_.channels * canvas_.height * canvas_.width);
  const int threads = context_.workers().count_for(cells * static_cast<double>(routine_.operations));
  workers_.resize(threads);
  context_.workers().for_each(divide_up(pieces_, pieces_per_chunk_), threads, [&](Index chunk, int worker_index) {
    const Index end = std::min(pieces_, (chunk + 1) * pieces_per_chunk_);
    for (Index index = chunk * pieces_per_chunk_; index < end; ++index) visit(chunk, index, worker_index);
  });
}

template <class Cell>
void Sweep<Cell>::store(HostArray& result) {
  const Index group_width = context_.kernels<Cell>().group_width();
  for_each_piece([&](Index, Index index, int worker_index) {
    const Piece next = piece(index);
    if (canvas_.col_step() == 1 && next.area.width() % group_width == 0) {
      const View<Cell> cells{result.channel<Cell>(next.channel), canvas_.width};
      worker(worker_index).compute(next, cells.moved(next.area.top, next.area.left));
    } else {
      scatter(worker(worker_index).compute(next), canvas_, next.area, result, next.channel);
    }
  });
}

template <class Cell>
double Sweep<Cell>::reduce_piece(Index index, const Rect& area, Reduction reduction, int worker_index) {
  Piece next = piece(index);
  next.area = next.area.within(area);
  if (next.area.empty()) return neutral_of(reduction);
  const View<Cell> cells = worker(worker_index).compute(next);
  return context_.kernels<Cell>().reduce(reduction, cells, next.area.height(), next.area.width());
}

template <class Cell>
double Sweep<Cell>::reduce(Reduction reduction) {
  std::vector<double> parts(divide_up(pieces_, pieces_per_chunk_));
  for_each_piece([&](Index chunk, Index index, int worker_index) {
    const double part = reduce_piece(index, canvas_.area(), reduction, worker_index);
    parts[chunk] = index == chunk * pieces_per_chunk_ ? part : folded(reduction, parts[chunk], part);
  });
  double total = parts.front();
  for (const double part : std::span(parts).subspan(1)) total = folded(reduction, total, part);
  return total;
}

template <class Cell>
bool Sweep<Cell>::any_positive(const Rect& area, Index& hint) {
  if (reduce_piece(hint, area, Reduction::max, 0) > 0) return true;
  std::atomic<Index> found = kNone;
  for_each_piece([&](Index, Index rank, int worker_index) {
    if (rank == 0 || found != kNone) return;
    // Outward from the hint, since a wave moves only a little between two looks.
    const Index index = (hint + (rank % 2 == 1 ? (rank + 1) / 2 : pieces_ - rank / 2)) % pieces_;
    if (reduce_piece(index, area, Reduction::max, worker_index) > 0) found = index;
  });
  if (found != kNone) hint = found;
  return found != kNone;
}

template <class Cell>
Cell Sweep<Cell>::at(Index row, Index col) {
  if (canvas_.transposed) std::swap(row, col);
  return *worker(0).compute({0, {row, row + 1, col, col + 1}}).origin;
}

template class Sweep<float>;
template class Sweep<double>;

ArrayPtr compute(Context& context, const Canvas& canvas, const Routine& routine, std::span<const Field> inputs,
                 const Shape& shape, Precision precision) {
  auto result = std::make_shared<HostArray>(shape, precision);
  with_cell_type(precision, [&]<class Cell>(Cell) { Sweep<Cell>(context, canvas, routine, inputs).store(*result); });
  return result;
}

}  // namespace cnum::cpu
