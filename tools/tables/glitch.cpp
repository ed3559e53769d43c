// Tables 1 and 2 of Pout and Duller: an 11 x 11 Laplacian on 512 x 512 pixels of 8 bits.
#include <fmt/format.h>

#include <array>

#include "backends/sim/machines/machines.h"
#include "backends/sim/processor.h"
#include "backends/sim/sim.h"
#include "tools/tables/tables.h"

namespace cnum::tables {
namespace {

struct PatchRow {
  Index pes;
  Index width;
  const char* patches;
  const char* process_ms;
  const char* load_ms;
};

struct ScanLineRow {
  Index pes;
  const char* lines;
  const char* lines_per_band;
  const char* process_ms;
  const char* load_ms;
};

constexpr std::array kPatchRows{
    PatchRow{256, 16, "7056", "1629.23", "90.317"}, PatchRow{512, 22, "1638", "404.422", "41.933"},
    PatchRow{1024, 31, "528", "143.035", "27.034"}, PatchRow{2048, 44, "210", "58.569", "21.504"},
    PatchRow{4096, 56, "88", "24.543", "18.022"},   PatchRow{8192, 73, "40", "12.116", "16.384"},
    PatchRow{16384, 111, "20", "6.378", "16.384"},  PatchRow{32768, 178, "9", "3.086", "14.746"},
    PatchRow{65536, 128, "5", "1.555", "16.384"},   PatchRow{131072, 256, "3", "1.221", "19.661"},
    PatchRow{262144, 512, "1", "0.599", "13.107"},
};

constexpr std::array kScanLineRows{
    ScanLineRow{512, "512", "512", "137.037", "13.107"},  ScanLineRow{1024, "522", "261", "69.857", "13.363"},
    ScanLineRow{2048, "542", "136", "36.267", "13.875"},  ScanLineRow{4096, "582", "73", "19.472", "14.899"},
    ScanLineRow{8192, "662", "42", "11.074", "16.947"},   ScanLineRow{16384, "822", "26", "6.875", "21.043"},
    ScanLineRow{32768, "1142", "18", "4.776", "29.235"},  ScanLineRow{65536, "1782", "14", "3.726", "45.619"},
    ScanLineRow{131072, "3062", "12", "3.201", "78.387"}, ScanLineRow{262144, "5622", "11", "2.939", "143.923"},
};

// The paper prints no weights. These are the usual ones of Haralick's mask, from its middle outward.
constexpr std::array<std::array<double, 6>, 6> kQuarter{{{178, 103, -1, -23, -9, -2},
                                                         {103, 52, -14, -22, -8, -1},
                                                         {-1, -14, -24, -15, -4, -1},
                                                         {-23, -22, -15, -7, -2, 0},
                                                         {-9, -8, -4, -2, 0, 0},
                                                         {-2, -1, -1, 0, 0, 0}}};

Account laplacian_on(Index pes, const Layout& layout) {
  Convolution layer{.rows = {11}, .cols = {11}, .bias = {0}};
  for (int tap = 0; tap < 11 * 11; ++tap)
    layer.weights.push_back(kQuarter[std::abs(tap / 11 - 5)][std::abs(tap % 11 - 5)]);
  const std::unique_ptr<sim::Machine> machine = sim::make_machine(fmt::format("glitch:{}", pes));
  sim::Processor pe(*machine, layout, false);
  machine->convolve(pe, layer, hollow_array({512, 512}));
  return pe.account;
}

}  // namespace

std::vector<Table> glitch_tables() {
  constexpr double kTolerance = 0.15;
  constexpr double kPixelSeconds = 50e-9;
  const std::string note =
      "The counts and load times follow from geometry. The processing times rest on two constants that were fitted to "
      "Table 1.";
  Table patches{"GLiTCH, Table 1: by patches", note, {"PEs, width", "Patches", "Processing, ms", "Load, ms"}};
  for (const auto& [pes, width, count, process_ms, load_ms] : kPatchRows) {
    const Account cost = laplacian_on(pes, {Layout::Map::patch, width});
    patches.rows.push_back({fmt::format("{}, {}", pes, width),
                            {{count, cost.load / kPixelSeconds / static_cast<double>(pes)},
                             {process_ms, 1e3 * cost.seconds(), kTolerance},
                             {load_ms, 1e3 * cost.load}}});
  }
  Table lines{"GLiTCH, Table 2: by scan lines", note, {"PEs", "Lines", "Lines a band", "Processing, ms", "Load, ms"}};
  const double line_seconds = laplacian_on(512, {Layout::Map::scanline}).seconds() / 512;
  for (const auto& [pes, count, per_band, process_ms, load_ms] : kScanLineRows) {
    const Account cost = laplacian_on(pes, {Layout::Map::scanline});
    lines.rows.push_back({std::to_string(pes),
                          {{count, cost.load / kPixelSeconds / 512},
                           {per_band, cost.seconds() / line_seconds},
                           {process_ms, 1e3 * cost.seconds(), kTolerance},
                           {load_ms, 1e3 * cost.load}}});
  }
  return {patches, lines};
}

}  // namespace cnum::tables
