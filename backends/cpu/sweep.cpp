#include "backends/cpu/sweep.h"

#include <optional>

#include "backends/cpu/flush_denormals.h"
#include "backends/cpu/interpreter.h"
#include "backends/cpu/largest.h"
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

struct Piece {
  Index channel;
  Rect area;
};

// One thread's means of computing pieces: an interpreter, and during a call room for a copy of each load and for the
// result.
template <class Cell>
class PieceWorker {
 public:
  PieceWorker(const Routine& routine, const Kernels<Cell>& kernels, const Canvas& canvas, const Rect& piece)
      : routine_(routine),
        canvas_(canvas),
        piece_(piece),
        lanes_(kernels.lanes),
        interpreter_(routine, kernels, canvas),
        loads_(routine.loads.size()) {}

  // Computes into `destination` if there is one, and gives where the result is.
  View<Cell> compute(const Operands& operands, const Piece& piece, View<Cell> destination = {}) {
    if (!buffer_) {
      buffer_.emplace(total_cells() * sizeof(Cell), Shape{canvas_.height, canvas_.width});
      interpreter_.set_parameters(operands.parameters);
    }
    Cell* room = buffer_->cells<Cell>();
    for (std::size_t i = 0; i < loads_.size(); ++i) {
      const Load& load = routine_.loads[i];
      loads_[i] = fetch(operands.inputs[load.input], load, piece, room);
      room += cells(load.margin);
    }
    const View<Cell> result = destination.origin != nullptr ? destination : View<Cell>{room, pitch({})};
    std::optional<FlushDenormals> flush;
    if (operands.may_flush) flush.emplace();
    interpreter_.aim(piece.area, loads_, {&result, 1});
    interpreter_.run(piece.area);
    return result;
  }

  // Tells whether it is worth keeping for the next call.
  bool end_call() {
    buffer_.reset();
    return interpreter_.is_small();
  }

 private:
  Index pitch(const Margin& margin) const {
    return round_up(margin.left, lanes_) + round_up(piece_.width() + margin.right, kGroupVectors * lanes_);
  }
  Index cells(const Margin& margin) const { return (margin.up + piece_.height() + margin.down) * pitch(margin); }

  Index total_cells() const {
    Index total = cells({}) + (canvas_.is_low() ? 0 : kGroupRows * pitch(routine_.margin));
    for (const Load& load : routine_.loads) total += cells(load.margin);
    return total;
  }

  // What needs no boundary, turning or conversion is read where it lies; anything else is copied to `room`.
  View<Cell> fetch(const Field& input, const Load& load, const Piece& piece, Cell* room) const {
    const Rect area = piece.area.moved(load.down, load.right).grown(load.margin);
    const auto* array = std::get_if<ArrayPtr>(&input);
    const Rect read = area.grown({.down = 1}, canvas_.is_low() ? 0 : kGroupRows - 1);
    if (canvas_.col_step() == 1 && read.within(canvas_.area()) == read && array != nullptr &&
        cell_bytes((*array)->precision()) == sizeof(Cell)) {
      const View<Cell> cells{HostArray::of(*array).channel<Cell>(piece.channel), canvas_.width};
      return cells.moved(area.top + load.margin.up, area.left + load.margin.left);
    }
    const View<Cell> copy =
        View<Cell>{room, pitch(load.margin)}.moved(load.margin.up, round_up(load.margin.left, lanes_));
    gather(input, piece.channel, canvas_, area, copy.moved(-load.margin.up, -load.margin.left));
    return copy;
  }

  const Routine& routine_;
  const Canvas& canvas_;
  Rect piece_;
  Index lanes_;
  Interpreter<Cell> interpreter_;
  std::optional<Buffer> buffer_;
  std::vector<View<Cell>> loads_;
};

template <class Cell>
class CellSweep final : public Sweep {
 public:
  CellSweep(Context& context, const Canvas& canvas, Routine routine)
      : context_(context),
        canvas_(canvas),
        routine_(std::move(routine)),
        piece_height_(std::min(canvas.height, std::max(kPieceRows, band_height(routine_)))),
        piece_width_(piece_width(canvas, routine_, piece_height_)),
        pieces_(canvas.channels * divide_up(canvas.height, piece_height_) * divide_up(canvas.width, piece_width_)),
        pieces_per_chunk_(divide_up(kChunkOperations, piece_height_ * piece_width_ * routine_.operations)),
        workers_(1) {}

  ArrayPtr compute(const Operands& operands, const Shape& shape) override {
    const Call call{*this};
    auto result = std::make_shared<HostArray>(shape, sizeof(Cell) == sizeof(float) ? Precision::f32 : Precision::f64);
    const Index group_width = context_.kernels<Cell>().group_width();
    for_each_piece([&](Index, Index index, int thread) {
      const Piece next = piece(index);
      if (canvas_.col_step() == 1 && next.area.width() % group_width == 0) {
        const View<Cell> cells{result->template channel<Cell>(next.channel), canvas_.width};
        worker(thread).compute(operands, next, cells.moved(next.area.top, next.area.left));
      } else {
        scatter(worker(thread).compute(operands, next), canvas_, next.area, *result, next.channel);
      }
    });
    return result;
  }

  double reduce(const Operands& operands, Reduction reduction) override {
    const Call call{*this};
    std::vector<double> parts(divide_up(pieces_, pieces_per_chunk_));
    for_each_piece([&](Index chunk, Index index, int thread) {
      const double part = reduce_piece(operands, index, canvas_.area(), reduction, thread);
      parts[chunk] = index == chunk * pieces_per_chunk_ ? part : folded(reduction, parts[chunk], part);
    });
    double total = parts.front();
    for (const double part : std::span(parts).subspan(1)) total = folded(reduction, total, part);
    return total;
  }

  double largest(const Operands& operands, const Rect& area, double enough) override {
    const Call call{*this};
    return largest_of_pieces(context_.workers(), pieces_, threads(), enough, hint_, [&](Index index, int thread) {
      return reduce_piece(operands, index, canvas_.turned(area), Reduction::max, thread);
    });
  }

  double at(const Operands& operands, Index row, Index col, Index width) override {
    const Call call{*this};
    return *worker(0).compute(operands, {0, canvas_.cell(row, col, width)}).origin;
  }

 private:
  struct Call {
    CellSweep& sweep;

    ~Call() {
      for (auto& worker : sweep.workers_) {
        if (worker && !worker->end_call()) worker.reset();
      }
    }
  };

  Piece piece(Index index) const {
    const Index across = divide_up(canvas_.width, piece_width_);
    const Index down = divide_up(canvas_.height, piece_height_);
    const Rect first{0, piece_height_, 0, piece_width_};
    const Rect area = first.moved(index / across % down * piece_height_, index % across * piece_width_);
    return {index / across / down, area.within(canvas_.area())};
  }

  PieceWorker<Cell>& worker(int thread) {
    auto& own = workers_[thread];
    if (!own)
      own = std::make_unique<PieceWorker<Cell>>(routine_, context_.kernels<Cell>(), canvas_,
                                                Rect{0, piece_height_, 0, piece_width_});
    return *own;
  }

  double reduce_piece(const Operands& operands, Index index, const Rect& area, Reduction reduction, int thread) {
    Piece next = piece(index);
    next.area = next.area.within(area);
    if (next.area.empty()) return neutral_of(reduction);
    const View<Cell> cells = worker(thread).compute(operands, next);
    return context_.kernels<Cell>().reduce(reduction, cells, next.area.height(), next.area.width());
  }

  int threads() {
    const auto cells = static_cast<double>(canvas_.channels * canvas_.height * canvas_.width);
    workers_.resize(context_.workers().count_for(cells * static_cast<double>(routine_.operations)));
    return static_cast<int>(workers_.size());
  }

  // Calls visit(chunk, piece, thread) for every piece, and in order within a chunk.
  template <class Visit>
  void for_each_piece(Visit visit) {
    context_.workers().for_each(divide_up(pieces_, pieces_per_chunk_), threads(), [&](Index chunk, int thread) {
      const Index end = std::min(pieces_, (chunk + 1) * pieces_per_chunk_);
      for (Index index = chunk * pieces_per_chunk_; index < end; ++index) visit(chunk, index, thread);
    });
  }

  Context& context_;
  Canvas canvas_;
  Routine routine_;
  Index piece_height_;
  Index piece_width_;
  Index pieces_;
  Index pieces_per_chunk_;
  Index hint_ = 0;
  std::vector<std::unique_ptr<PieceWorker<Cell>>> workers_;
};

}  // namespace

std::unique_ptr<Sweep> Sweep::make(Context& context, const Canvas& canvas, Routine routine, Precision precision) {
  return with_cell_type(precision, [&]<class Cell>(Cell) -> std::unique_ptr<Sweep> {
    return std::make_unique<CellSweep<Cell>>(context, canvas, std::move(routine));
  });
}

}  // namespace cnum::cpu
