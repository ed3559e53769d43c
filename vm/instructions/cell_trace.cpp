#include "vm/instructions/cell_trace.h"

#include <fmt/format.h>

#include "backends/base/error.h"

namespace cnum {

void CellTrace::check_rows(double rows) {
  constexpr double kMostRows = 1e7;
  if (rows > kMostRows)
    throw Error(fmt::format("a trace is limited to {} rows, and this one would have {} or more", kMostRows, rows));
}

CellTrace::CellTrace(const Call& call, const Shape& shape, int layers, std::optional<minivm::Opcode> output)
    : output_(output) {
  if (!call.wants("trace")) return;
  if (call.find("layers") != nullptr && call.word("layers") == "all") table_.width = 1 + (layers_ = layers);
  cell_ = {.row = shape.height / 2, .col = shape.width / 2};
  const Value* given = call.find("cell");
  if (given == nullptr) return;
  if (shape_of(*given).value_or(Shape()).cells() != 2)
    throw Error("cell must be [ROW COL], but is " + describe(*given));
  const std::vector<double> place = call.tracer().matrix(*given).entries;
  const auto inside = [](double at, Index size) {
    return at >= 0 && at < static_cast<double>(size) && at == std::floor(at);
  };
  if (!inside(place[0], shape.height) || !inside(place[1], shape.width)) {
    throw Error(fmt::format("there is no cell [{} {}] in an image of {}; rows and columns count from 0", place[0],
                            place[1], to_string(shape)));
  }
  cell_ = {.row = static_cast<Index>(place[0]), .col = static_cast<Index>(place[1])};
}

void CellTrace::note(double time, Run& run) {
  check_rows(static_cast<double>(++table_.height));
  std::vector<double>& entries = table_.entries;
  entries.push_back(time);
  if (layers_ == 0) {
    const Run::Probe probe = run.probe(cell_->row, cell_->col);
    entries.insert(entries.end(), {probe.state, output_ ? minivm::apply(*output_, probe.state) : probe.output});
    return;
  }
  const Arrays state = run.show(false).layers;
  for (const ArrayPtr& layer : std::span(state).first(layers_)) entries.push_back(read_cells(*layer, *cell_).front());
}

}  // namespace cnum
