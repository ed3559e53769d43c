// The machines that --machine can name.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/sim/machine.h"

namespace cnum::sim {

// NAME:AxB,CONSTANT=VALUE,...
struct Request {
  std::vector<Index> sides;                              // Each at least 1, and at most kMaxPes together.
  std::map<std::string, double, std::less<>> constants;  // All that its entry lists; each is positive.
};

inline constexpr Index kMaxPes = Index{1} << 30;

struct MachineEntry {
  std::string_view name;
  std::string_view sizes;                                // For a message: what fits.
  std::map<std::string, double, std::less<>> constants;  // With their defaults.
  std::unique_ptr<Machine> (*make)(const Request&);      // Null for a size that it cannot have.
};

// Each is in the file of its name; isp is with hap.
MachineEntry hap_entry();
MachineEntry isp_entry();
MachineEntry glitch_entry();
MachineEntry torus_entry();

// Throws Error, saying what would fit.
std::unique_ptr<Machine> make_machine(std::string_view text);

// The mean length in hops of a butterfly's edge on a torus with these sides, each a power of two.
double mean_dilation(std::span<const Index> sides);

}  // namespace cnum::sim
