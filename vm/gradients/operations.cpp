#include "vm/gradients/operations.h"

#include "backends/base/error.h"
#include "vm/gradients/moves.h"

namespace cnum::gradients {
namespace {

class OperationRules {
 public:
  using Cells = std::span<const terms::Term>;
  using Move = std::function<ArrayPtr(const ArrayPtr&)>;

  OperationRules(const Backward& backward, ArrayPtr result, ArrayPtr seed, Adjoints adjoints)
      : backward_(backward),
        backend_(backward.backend()),
        result_(std::move(result)),
        seed_(std::move(seed)),
        adjoints_(adjoints) {}

  void operator()(const auto& /*operation*/) const {
    throw Error("an operation on the way to the loss has no gradient");
  }

  void operator()(const Rearrangement& operation) const { pull_back(backward_, operation, seed_, adjoints_); }

  void operator()(const LineReduction& operation) const {
    const Lines& lines = operation.lines;
    const Move spread = [&](const ArrayPtr& array) {
      const std::vector sides{lines.outer, lines.length, lines.inner};
      return backend_.perform(Rearrangement{lines.array->shape(),
                                            lines.array->precision(),
                                            {{array, sides, {0, {lines.inner, 0, 1}}, dense_walk(sides)}}});
    };
    const Move sum = [&](const ArrayPtr& array) {
      return backend_.perform(
          LineReduction{operation.shape, operation.precision, {array, lines.outer, lines.length, lines.inner}});
    };
    if (operation.reduction != Reduction::sum) return share_among_extremes(lines.array, spread, sum);
    backward_.add(*adjoints_[0],
                  spread(backend_.map(cellwise({seed_}, [&](Cells of) { return of[0] / operation.divisor; }))));
  }

  void operator()(const Resampling& operation) const {
    std::vector<Transfer> transfers;
    for (Index tap = 0; tap < std::ssize(operation.places); ++tap) {
      if (operation.weights[tap] != 0)
        transfers.push_back({tap / operation.taps, operation.places[tap], operation.weights[tap]});
    }
    const Lines lines{seed_, operation.lines.outer, operation.new_length(), operation.lines.inner};
    backward_.add(*adjoints_[0], transferred(backend_, lines, transfers, adjoints_[0]->shape));
  }

  void operator()(const Product& operation) const {
    for (const bool is_left : {true, false}) {
      Adjoint* adjoint = adjoints_[is_left ? 0 : 1];
      if (adjoint == nullptr) continue;
      const auto [own, other] =
          is_left ? std::pair(operation.left, operation.right) : std::pair(operation.right, operation.left);
      const Index lines = is_left ? operation.rows : operation.cols;
      const Index cols = operation.cols;
      const ArrayPtr dense =
          backend_.perform(Product{{lines, operation.depth, operation.batch},
                                   adjoint->precision,
                                   operation.batch,
                                   lines,
                                   operation.depth,
                                   is_left ? cols : operation.rows,
                                   {seed_, operation.rows * cols, is_left ? cols : 1, is_left ? 1 : cols},
                                   {other.array, other.batch_stride, other.depth_stride, other.stride}});
      const std::vector sides{operation.batch, lines, operation.depth};
      pull_back(backward_, {dense, sides, {0, {own.batch_stride, own.stride, own.depth_stride}}, dense_walk(sides)},
                *adjoint);
    }
  }

  // As a reduction of a copy of each window. It has no padding.
  void operator()(const Pooling& operation) const {
    const Shape& image = operation.input->shape();
    const Window& rows = operation.rows;
    const Window& cols = operation.cols;
    const Index count = operation.shape.cells();
    const Index taps = rows.size * cols.size;
    Rearrangement windows{{taps, count}, seed_->precision()};
    // Windows may overlap, but not within one piece.
    for (Index top = 0; top < rows.size; top += rows.stride) {
      for (Index left = 0; left < cols.size; left += cols.stride) {
        windows.pieces.push_back(
            {operation.input,
             {std::min(rows.stride, rows.size - top), std::min(cols.stride, cols.size - left), image.channels,
              operation.shape.height, operation.shape.width},
             {top * image.width + left, {image.width, 1, image.plane_cells(), rows.stride * image.width, cols.stride}},
             {(top * cols.size + left) * count,
              {cols.size * count, count, operation.shape.plane_cells(), operation.shape.width, 1}}});
      }
    }
    const bool takes_max = operation.kind == Pooling::Kind::max;
    Adjoint of_windows{windows.shape, windows.precision};
    pull_back(backward_,
              LineReduction{operation.shape,
                            windows.precision,
                            {backend_.perform(windows), 1, taps, count},
                            takes_max ? Reduction::max : Reduction::sum,
                            takes_max ? 1 : static_cast<double>(taps)},
              result_, seed_, std::array{&of_windows});
    pull_back(backward_, windows, of_windows.sum, std::vector(windows.pieces.size(), adjoints_[0]));
  }

  void operator()(const Scattering& operation) const {
    if (adjoints_[0] == nullptr) return;
    std::vector<Transfer> transfers;
    std::vector<double> counts(operation.rows);
    for (const double row : read_cells(*operation.indices)) {
      transfers.push_back({static_cast<Index>(row), std::ssize(transfers)});
      ++counts[transfers.back().from];
    }
    for (Transfer& transfer : transfers) transfer.weight = operation.averages ? 1 / counts[transfer.from] : 1;
    const Move spread = [&](const ArrayPtr& array) {
      return transferred(backend_, {array, 1, operation.rows, 1}, transfers, operation.values->shape());
    };
    if (operation.reduction == Reduction::sum) return backward_.add(*adjoints_[0], spread(seed_));
    share_among_extremes(operation.values, spread, [&](const ArrayPtr& array) {
      return backend_.perform(Scattering{array, operation.indices, operation.rows});
    });
  }

  void operator()(const Selection& operation) const {
    if (adjoints_[0] == nullptr) return;
    const Shape& shape = operation.values->shape();
    const std::vector<double> table = read_cells(*result_);
    std::vector<Transfer> transfers;
    for (Index at = 0; at < std::ssize(table); at += Selection::kColumns)
      transfers.push_back({at + 2, static_cast<Index>(table[at]) * shape.width + static_cast<Index>(table[at + 1])});
    backward_.add(*adjoints_[0], transferred(backend_, {seed_, 1, std::ssize(table), 1}, transfers, shape));
  }

 private:
  // `spread` gives each cell the number of its group, and `sum` each group that of its cells.
  void share_among_extremes(const ArrayPtr& cells, const Move& spread, const Move& sum) const {
    const ArrayPtr hits = backend_.map(cellwise({cells, spread(result_)}, [](Cells of) { return of[0] == of[1]; }));
    const ArrayPtr shares = backend_.map(cellwise({seed_, sum(hits)}, [](Cells of) { return of[0] / of[1]; }));
    backward_.add(*adjoints_[0], cellwise({hits, spread(shares)}, [](Cells of) { return choose(of[0], of[1], 0); }));
  }

  const Backward& backward_;
  Backend& backend_;
  ArrayPtr result_;
  ArrayPtr seed_;
  Adjoints adjoints_;
};

}  // namespace

void pull_back(const Backward& backward, const Operation& operation, const ArrayPtr& result, const ArrayPtr& seed,
               Adjoints adjoints) {
  std::visit(OperationRules(backward, result, seed, adjoints), operation);
}

}  // namespace cnum::gradients
