// Instructions that find cells by what they hold.
#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "backends/base/error.h"
#include "backends/base/exact.h"
#include "vm/instructions/call.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/counting.h"

namespace cnum {
namespace {

// Throws Error unless every cell is a whole number of at least `least`.
void check_whole(Tracer& tracer, const Image& image, std::string_view name, double least, std::string_view wanted) {
  using minivm::Opcode;
  const Unaccounted check(tracer.backend().accountant());
  // An infinity leaves NaN.
  const Value fraction = tracer.apply(Opcode::subtract, {image, tracer.apply(Opcode::floor, {image})});
  const Value fits = tracer.apply(Opcode::logical_and, {tracer.apply(Opcode::equal, {fraction, Number{0}}),
                                                        tracer.apply(Opcode::greater_equal, {image, Number{least}})});
  if (tracer.reduce(fits, Reduction::min).value > 0) return;
  const Number stray = tracer.reduce(tracer.apply(Opcode::select, {fits, Number{HUGE_VAL}, image}), Reduction::min);
  throw Error(fmt::format("{} must hold {}, but has {}", name, wanted, to_string(stray)));
}

void match(Call& call) {
  const Image image = call.tracer().image(call["in"]);
  const std::string& pattern = call.text("pattern");
  const bool single = image.array->precision() == Precision::f32;
  const int most_bits = single ? std::numeric_limits<float>::digits : std::numeric_limits<double>::digits;
  if (pattern.empty() || pattern.find_first_not_of("01xX") != std::string::npos || std::ssize(pattern) > most_bits) {
    throw Error(fmt::format("the pattern must be 1 to {} of the letters 0, 1 and x, but is {}", most_bits,
                            describe(call["pattern"])));
  }
  check_whole(call.tracer(), image, "the image", -HUGE_VAL, "whole numbers");
  Matching matching{image.array};
  for (const char bit : pattern) {
    matching.ones = 2 * matching.ones + (bit == '1' ? 1 : 0);
    matching.cares = 2 * matching.cares + (bit == '0' || bit == '1' ? 1 : 0);
  }
  call.give("tags", Image{call.context().backend().perform(matching), true});
}

void keep_first(Call& call) {
  call.give("out", Image{call.context().backend().perform(FirstTrue{call.plane("tags").array}), true});
}

void label_regions(Call& call) {
  call.give(
      "out",
      Image{call.context().backend().perform(Labelling{call.plane("in").array, call.word("connectivity") == "8"})});
}

void find_distances(Call& call) {
  call.give("out", Image{call.context().backend().perform(DistanceTransform{call.plane("in").array})});
}

void measure_regions(Call& call) {
  const Image labels = call.plane("regions");
  const Shape& shape = labels.array->shape();
  check_whole(call.tracer(), labels, "regions", -HUGE_VAL, "whole numbers");
  check_places(labels.array->precision(), std::max(shape.height, shape.width), "rows or columns");
  const double last = call.tracer().reduce(labels, Reduction::max).value;
  if (last < 1) return call.give("table", std::make_shared<const Matrix>(Matrix{0, Measuring::kColumns, {}}));
  const Measuring measuring{labels.array, static_cast<Index>(std::min(last, 2.0 * kMaxSide))};
  check_limits({measuring.regions, Measuring::kColumns});
  const Image table{call.context().backend().perform(measuring)};
  if (shape.cells() > exact_limit(labels.array->precision()))
    check_unrounded(labels.array->precision(), call.tracer().reduce(table, Reduction::max).value, "an area");
  call.give("table", table);
}

void hough(Call& call) {
  const Voting voting{call.plane("in").array};
  check_limits(voting.shape());
  call.give("out", Image{perform_counting(call.tracer(), voting, voting.input->shape().cells(), {})});
}

// An index that is still a number or a matrix can be compared with its cell. Any other may be rounded already.
void check_indices(Tracer& tracer, const Value& given, double last, Precision precision) {
  if (!number_in(given) && !std::holds_alternative<MatrixPtr>(given)) return check_unrounded(precision, last, "index");
  for (const double index : tracer.matrix(given).entries) check_exact(precision, std::floor(index), "the index");
}

void scatter(Call& call) {
  Tracer& tracer = call.tracer();
  const Shape shape = tracer.shape(tracer.apply(minivm::Opcode::add, {call["values"], call["index"]}));
  const Image indices = tracer.image(tracer.sized(call["index"], shape));
  check_whole(tracer, indices, "index", 0, "whole numbers from 0");
  const double last = tracer.reduce(indices, Reduction::max).value;
  check_indices(tracer, call["index"], last, indices.array->precision());
  const double rows = call.optional_number("size").value_or(std::min<double>(last + 1, kMaxSide));
  if (last >= rows) throw Error(fmt::format("index reaches {}, but the last row can be {}", last, rows - 1));
  const std::string_view op = call.word("op");
  const Scattering scattering{tracer.image(tracer.sized(call["values"], shape)).array, indices.array,
                              static_cast<Index>(rows),
                              op == "min"   ? Reduction::min
                              : op == "max" ? Reduction::max
                                            : Reduction::sum,
                              op == "mean"};
  call.give("out", Image{perform_counting(tracer, scattering, op == "sum" ? shape.cells() : 0, {scattering.values}),
                         is_truth(call["values"]) && scattering.reduction != Reduction::sum});
}

}  // namespace

std::vector<Instruction> associative_instructions() {
  constexpr std::string_view kTags = "One channel, read by truth.";
  return {
      {.name = "MATCH",
       .summary = "Tags the cells whose lowest bits fit a pattern.",
       .operands = {{"in", Type::image, "Whole numbers; negative ones count in two's complement."},
                    {"pattern", Type::text, "Of 0, 1, and x for either, with the lowest bit last."},
                    {"tags", Type::destination, "A truth image."}},
       .example = "MATCH (round(7 * a)) \"1x0\" tags",
       .run = match},
      {.name = "FIRST",
       .summary = "Keeps only the first true cell in reading order.",
       .operands = {{"tags", Type::image, kTags}, {"out", Type::destination, "A truth image."}},
       .example = "FIRST (a == maxval(a)) peak",
       .run = keep_first},
      {.name = "LABEL",
       .summary = "Numbers the regions of true cells 1, 2, ... in the reading order of their first cells.",
       .operands = {{"in", Type::image, kTags}, {"out", Type::destination, "Each cell's region, or 0."}},
       .options = {{.name = "connectivity",
                    .type = Type::word,
                    .help = "With 8, cells that meet at a corner are joined too.",
                    .words = {"8", "4"}}},
       .example = "LABEL (a > 0) regions connectivity=4",
       .run = label_regions},
      {.name = "MEASURE",
       .summary = "Lists each region's area, centre and bounding box.",
       .operands = {{"regions", Type::image, "Whole numbers, as from LABEL; 0 and below are the background."},
                    {"table", Type::destination,
                     "A row for each number from 1: area, the centre's row and column, top, left, height and width."}},
       .example = "LABEL (a > 0) regions\nMEASURE regions table",
       .run = measure_regions},
      {.name = "DISTANCE",
       .summary = "Gives each true cell its Euclidean distance to the nearest false one.",
       .operands = {{"in", Type::image, kTags},
                    {"out", Type::destination,
                     "In cells. What lies outside the image does not count, so with no false cell it is infinite."}},
       .example = "DISTANCE (a > 0) depth",
       .run = find_distances},
      {.name = "HOUGH",
       .summary = "Counts the true cells on each straight line.",
       .operands = {{"in", Type::image, kTags},
                    {"out", Type::destination,
                     "Row t is for t degrees, up to 179; a cell votes in column round(col cos t + row sin t) + "
                     "ceil(the image's diagonal)."}},
       .example = "HOUGH (a > 0) votes",
       .run = hough},
      {.name = "SCATTER",
       .summary = "Gathers cells by their index: areas, centres, histograms.",
       .operands = {{"values", Type::image, "What is gathered; 1 counts the cells."},
                    {"index", Type::image, "Each cell's row of the result: a whole number from 0."},
                    {"out", Type::destination, "One column. A row that gets no cell is 0."}},
       .options = {{.name = "op", .type = Type::word, .help = "What is taken.", .words = {"sum", "mean", "min", "max"}},
                   {.name = "size",
                    .type = Type::whole,
                    .help = "The rows; by default as many as the indices need.",
                    .range = {1, kMaxSide}}},
       .example = "LABEL (a > 0) regions\nSCATTER 1 regions areas",
       .run = scatter,
       .has_gradient = true},
  };
}

}  // namespace cnum
