#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "backends/interface/backend.h"

namespace cnum {

struct BackendOptions {
  int threads = 0;                   // 0 is all cores.
  std::string machine = "hap:4096";  // Of sim.
  bool executes_pes = false;
  int device = 0;          // The card; on a cluster, that of each machine's first rank.
  std::uint64_t seed = 0;  // Of the noise on sim.
};

struct BackendEntry {
  std::string_view name;
  std::string_view summary;
  std::unique_ptr<Backend> (*make)(const BackendOptions&);  // Throws Error if this machine cannot run it.
  bool has_cards = false;
  bool is_cluster = false;
};

// The ranks of a machine take its cards in turn, from `first` on. A `first` that is not there is left for
// open_gpu() to refuse.
int card_for(int local_rank, int first, int cards);

// Throws Error, saying what would fit, unless sim has that machine.
void check_machine(const std::string& machine);

// The default is first.
std::span<const BackendEntry> backends();

}  // namespace cnum
