// Tables 1 and 2 of Tarkov, "Mapping a neural network onto a distributed image processing system".
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "backends/sim/machines/machines.h"
#include "backends/sim/processor.h"
#include "tools/tables/tables.h"

namespace cnum::tables {
namespace {

struct DilationRow {
  int dimensions;
  Index side;
  const char* printed;
};

constexpr std::array kDilationRows{DilationRow{2, 4, "1"},        DilationRow{2, 8, "1.667"},
                                   DilationRow{2, 16, "2.75"},    DilationRow{2, 32, "4.6"},
                                   DilationRow{2, 64, "7.833"},   DilationRow{2, 128, "13.571"},
                                   DilationRow{2, 256, "23.875"}, DilationRow{3, 4, "1"},
                                   DilationRow{3, 8, "1.667"},    DilationRow{3, 16, "2.75"}};

double layer_speedup(Layout::Map map, Index neurons) {
  const std::unique_ptr<sim::Machine> torus = sim::make_machine("torus:32x32");
  const auto seconds_on = [&](const sim::Machine& machine) {
    sim::Processor pe(machine, {map}, false);
    machine.multiply(pe, {neurons, Index{256} * 256});
    return pe.account.seconds();
  };
  return seconds_on(*sim::sequential(*torus)) / seconds_on(*torus);
}

}  // namespace

std::vector<Table> tarkov_tables() {
  Table dilation{
      "Tarkov, Table 1: the mean length D of a butterfly's edge",
      "Early stages carry most of the data. On 32 x 32 the length weighted by traffic is 1.43 hops if short edges "
      "come first, and 7.72 if long ones do; the paper, and -b sim, charge D.",
      {"Torus", "D"}};
  for (const auto& [dimensions, side, printed] : kDilationRows) {
    const std::vector<Index> sides(dimensions, side);
    dilation.rows.push_back({fmt::format("{}", fmt::join(sides, " x ")), {{printed, sim::mean_dilation(sides)}}});
  }
  Table speedup{"Tarkov, Table 2: speed-up of a layer on 1024 computers",
                "For the last row the paper names neither the image nor the torus. 256 x 256 on 32 x 32 fits it.",
                {"Map, neurons", "Speed-up"}};
  for (Index neurons = 1024; const char* printed : {"171", "293", "455", "630", "780", "886", "950"}) {
    speedup.rows.push_back({fmt::format("rows, {}", neurons), {{printed, layer_speedup(Layout::Map::rows, neurons)}}});
    neurons *= 2;
  }
  speedup.rows.push_back({"cols, any", {{"753", layer_speedup(Layout::Map::cols, 1024)}}});
  return {dilation, speedup};
}

}  // namespace cnum::tables
