// Images and texts on their way to Python. Call these with the GIL.
#pragma once

#include <pybind11/numpy.h>

#include "cnum/cnum.h"

namespace cnum::python {

namespace py = pybind11;

inline py::str text_of(const std::string& bytes) { return py::bytes(bytes).attr("decode")("utf-8", "replace"); }

// (a read-only array of the axes channel, row and column; its filters; whether it is a truth image).
inline py::tuple image_of(const SharedCells& shared) {
  using Owner = std::shared_ptr<const void>;
  const CellView& cells = shared.cells;
  const py::capsule owner(new Owner(shared.owner), [](void* held) { delete static_cast<Owner*>(held); });
  const py::array array = std::visit(
      [&](const auto* data) {
        // An older pybind11 cannot work strides out under NumPy 2.
        constexpr py::ssize_t kBytes = sizeof(*data);
        return py::array({cells.channels, cells.height, cells.width},
                         {cells.strides[2] * kBytes, cells.strides[0] * kBytes, cells.strides[1] * kBytes}, data,
                         owner);
      },
      cells.data);
  array.attr("setflags")(false);
  return py::make_tuple(array, cells.filters, cells.truth);
}

inline py::tuple image_of(Cells cells) {
  const auto owner = std::make_shared<const Cells>(std::move(cells));
  return image_of({owner->view(), owner});
}

}  // namespace cnum::python
