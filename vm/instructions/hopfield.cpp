// Hopfield memories. backends/ir/hopfield.h has the equations, and the forms of a net.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backends/base/error.h"
#include "vm/instructions/call.h"
#include "vm/instructions/catalogue.h"

namespace cnum {
namespace {

// It costs a simulated machine nothing, as a truth is a sign bit there.
Image checked_spins(Tracer& tracer, const Image& given) {
  using minivm::Opcode;
  const Unaccounted check(tracer.backend().accountant());
  Image patterns = tracer.image(tracer.signed_truth(given));
  const Shape& shape = patterns.array->shape();
  if (shape.filters != 0) {
    throw Error(fmt::format("the patterns are {}, but must be an image with one pattern a channel", to_string(shape)));
  }
  const Value is_stray = tracer.apply(Opcode::not_equal, {tracer.apply(Opcode::abs, {patterns}), Number{1}});
  const Number strays = tracer.reduce(is_stray, Reduction::sum);
  if (strays.value == 0) return patterns;
  const Number greatest =
      tracer.reduce(tracer.apply(Opcode::select, {is_stray, patterns, Number{-HUGE_VAL}}), Reduction::max);
  throw Error(
      fmt::format("patterns must be +1 or -1, but {} of {} cells hold something else, such as {}; use (a > 0) or "
                  "bipolar(a) for an image a",
                  to_string(strays), shape.cells(), to_string(greatest)));
}

void train_net(Call& call) {
  Tracer& tracer = call.tracer();
  const Image patterns = checked_spins(tracer, tracer.image(call["patterns"]));
  const std::vector<std::string_view>& names = find_instruction("HOPFIELD_TRAIN")->parameter("rule").words;
  const auto rule = static_cast<HopfieldTraining::Rule>(std::ranges::find(names, call.word("rule")) - names.begin());
  call.give("net", Image{call.context().backend().perform(HopfieldTraining{rule, patterns.array})});
}

ArrayPtr finite_array(Tracer& tracer, const Value& value, std::string_view name) {
  const Image image = tracer.image(tracer.signed_truth(value));
  const Unaccounted check(tracer.backend().accountant());
  // Only an infinity or a NaN leaves anything when it is multiplied by 0.
  if (tracer.reduce(tracer.apply(minivm::Opcode::multiply, {image, Number{0}}), Reduction::sum).value != 0) {
    throw Error(fmt::format("the {} holds an infinity or a NaN, but must be finite", name));
  }
  return image.array;
}

void recall_from_net(Call& call) {
  Tracer& tracer = call.tracer();
  const Shape net = tracer.shape(call["net"]);
  const Shape image{net.height, net.width};
  if (!is_factored(net) && (net.filters != net.height || net.channels != net.plane_cells())) {
    throw Error(
        fmt::format("the net is {}, but one with four axes must be (height, width, height, width)", to_string(net)));
  }
  if (shape_of(call["probe"]).value_or(image) != image) {
    throw Error(
        fmt::format("the probe is {}, but the net holds patterns of {}", describe(call["probe"]), to_string(image)));
  }
  using Mode = HopfieldRecall::Mode;
  const Mode mode = call.word("mode") == "sync" ? Mode::synchronous : Mode::asynchronous;
  const Recollection result = call.context().backend().recall(
      {mode, finite_array(tracer, call["net"], "net"),
       finite_array(tracer, tracer.sized(call["probe"], image), "probe"), call.whole("limit")});

  if (result.ending == Recollection::Ending::limit) {
    throw Error(
        fmt::format("the state still changed in pass {0}, and limit={0} allows no more; raise it, and count a "
                    "last pass that changes nothing",
                    result.passes));
  }
  if (result.ending == Recollection::Ending::cycle_of_two) {
    call.context().warn(fmt::format("recall ended in a cycle of two states, and gives that of pass {}; {}",
                                    result.passes,
                                    mode == Mode::synchronous ? "mode=async comes to rest" : "is the net symmetric?"));
  }
  call.context().count_steps(result.passes, "recall");
  call.give("out", Image{result.state});
  call.give("iterations", Number{static_cast<double>(result.passes)});
}

}  // namespace

std::vector<Instruction> hopfield_instructions() {
  return {
      {.name = "HOPFIELD_TRAIN",
       .summary = "Stores patterns in a Hopfield memory.",
       .operands = {{"patterns", Type::image, "One a channel, of +1 and -1; or a truth image."},
                    {"net", Type::destination, "The weights, as an array that a .npy file can hold."}},
       // In the order of HopfieldTraining::Rule.
       .options = {{.name = "rule",
                    .type = Type::word,
                    .help = "Storkey's holds more than Hebb's, but needs a weight for each pair of cells. Projection "
                            "holds even similar patterns.",
                    .words = {"hebb", "storkey", "projection"}}},
       .example = "STACK (a > 0) (b > 0) patterns\nHOPFIELD_TRAIN patterns net rule=projection",
       .run = train_net},
      {.name = "HOPFIELD_RECALL",
       .summary =
           "Repeats x = sign(W x), with sign(0) = +1, until a pass changes nothing. A cycle of two is a warning.",
       .operands = {{"net", Type::image, "From HOPFIELD_TRAIN."},
                    {"probe", Type::image, "The first x, of one pattern's size. A cell of 0 is unknown."},
                    {"out", Type::destination, "The last x."}},
       .options = {{.name = "mode",
                    .type = Type::word,
                    .help = "All cells at once, or one at a time in reading order.",
                    .words = {"sync", "async"}},
                   {.name = "limit",
                    .type = Type::whole,
                    .help = "To need more passes is an error.",
                    .range = {1, kCount.most},
                    .fallback = 1000},
                   {"iterations", Type::destination, "The number of passes, with the last."}},
       .example = "HOPFIELD_TRAIN (a > 0) net\nHOPFIELD_RECALL net (a + b / 2) out mode=async iterations=n",
       .run = recall_from_net},
  };
}

}  // namespace cnum
