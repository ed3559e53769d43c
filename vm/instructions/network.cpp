#include "vm/onnx/network.h"

#include <fmt/format.h>

#include <tuple>

#include "backends/base/error.h"
#include "vm/instructions/call.h"
#include "vm/instructions/catalogue.h"

namespace cnum {
namespace {

// By file and options, so that a loop reads its model once.
using Networks = std::map<std::tuple<std::string, std::string, bool>, onnx::Network>;

void run_network(Call& call) {
  Context& context = call.context();
  const ArrayPtr input = call.tracer().image(call["in"]).array;
  const std::string& file = call.text("model");
  const std::string output = call.find("output") != nullptr ? call.text("output") : "";
  const bool any_size = call.word("size") == "any";
  Networks& networks = context.kept<Networks>();
  try {
    auto network = networks.find({file, output, any_size});
    if (network == networks.end()) {
      const Precision precision = context.settings().precision;
      network = networks
                    .try_emplace({file, output, any_size}, onnx::read_model(file), output, context.backend(), precision,
                                 any_size)
                    .first;
    }
    call.give("out", Image{network->second.run(input)});
  } catch (const Error& error) {
    throw Error(fmt::format("cannot run {}: {}", file, error.what()));
  }
}

}  // namespace

std::vector<Instruction> network_instructions() {
  return {
      {.name = "NETWORK",
       .summary = "Runs an ONNX model on an image.",
       .operands = {{"model", Type::file, "An .onnx file, of opset 23 or older. It is read once a run."},
                    {"in", Type::image,
                     "Fed with its channels first or last, as the model wants; with four axes, as a batch."},
                    {"out", Type::destination, "An image comes back the same way, and 1 x 10 as a row."}},
       .options =
           {{"output", Type::text, "Which of several outputs to give; or the name of any tensor within."},
            {.name = "size",
             .type = Type::word,
             .help =
                 "With any, a model runs at a size that it does not declare even if some node is made for that one.",
             .words = {"checked", "any"}}},
       .example = "RANDOM digit 28 28\nNETWORK cdo-scripts/digits.onnx digit scores",
       .run = run_network},
  };
}

}  // namespace cnum
