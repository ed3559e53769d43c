// Sums along lines, and products of vectors and matrices.
#include <fmt/format.h>

#include "backends/base/error.h"
#include "vm/instructions/call.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/counting.h"

namespace cnum {
namespace {

void accumulate(Call& call) {
  const Accumulation sums{call.tracer().image(call["in"]).array, call.word("along") == "rows" ? Line::row : Line::col};
  const Index terms = sums.line == Line::row ? sums.input->shape().width : sums.input->shape().height;
  call.give("out", Image{perform_counting(call.tracer(), sums, terms, {sums.input})});
}

void outer_product(Call& call) {
  const ArrayPtr a = call.tracer().image(call["a"]).array;
  const ArrayPtr b = call.tracer().image(call["b"]).array;
  const Shape shape{a->shape().cells(), b->shape().cells()};
  check_limits(shape);
  const Product product{.shape = shape,
                        .precision = a->precision(),
                        .rows = shape.height,
                        .cols = shape.width,
                        .left = {.array = a, .stride = 1},
                        .right = {.array = b, .stride = 1}};
  call.give("out", Image{call.context().backend().perform(product)});
}

void matrix_times_vector(Call& call) {
  const ArrayPtr matrix = call.plane("matrix").array;
  const ArrayPtr vector = call.tracer().image(call["vector"]).array;
  const Shape& shape = matrix->shape();
  if (vector->shape().cells() != shape.width) {
    throw Error(fmt::format("the matrix is {}, so the vector must have {} cells, but it is {}", to_string(shape),
                            shape.width, to_string(vector->shape())));
  }
  const Product product{.shape = {shape.height, 1},
                        .precision = matrix->precision(),
                        .rows = shape.height,
                        .depth = shape.width,
                        .left = {.array = matrix, .stride = shape.width},
                        .right = {.array = vector}};
  call.give("out", Image{perform_counting(call.tracer(), product, product.depth, {matrix, vector})});
}

}  // namespace

std::vector<Instruction> product_instructions() {
  constexpr std::string_view kVector = "Any image, read as a vector in reading order, channel after channel.";
  return {
      {.name = "ACCUMULATE",
       .summary = "Gives every cell the sum of its row, or of its column.",
       .operands = {{"in", Type::image, "An image."}, {"out", Type::destination, "Of the same shape."}},
       .options =
           {{.name = "along", .type = Type::word, .help = "The lines that are summed.", .words = {"rows", "cols"}}},
       .example = "ACCUMULATE a out along=cols",
       .run = accumulate},
      {.name = "OUTER",
       .summary = "The outer product of two vectors.",
       .operands = {{"a", Type::image, kVector},
                    {"b", Type::image, "Likewise."},
                    {"out", Type::destination, "A row for each cell of a, and a column for each of b."}},
       .example = "OUTER [1 2 3] [1 10] out",
       .run = outer_product},
      {.name = "MATVEC",
       .summary = "A matrix times a vector.",
       .operands = {{"matrix", Type::image, "One channel, with a column for each cell of the vector."},
                    {"vector", Type::image, kVector},
                    {"out", Type::destination, "One column."}},
       .options = {{.name = "map",
                    .type = Type::word,
                    .help = "What each computer of a torus holds of the matrix.",
                    .words = {"cheapest", "rows", "cols"}}},
       .example = "MATVEC [1 2; 3 4] [1 10] out",
       .run = matrix_times_vector},
  };
}

}  // namespace cnum
