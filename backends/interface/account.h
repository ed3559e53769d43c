// What a back end has to say of a statement's work, besides its results.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "backends/base/shape.h"

namespace cnum {

// How a statement is laid on a simulated machine. It never changes a result.
struct Layout {
  enum class Map : std::uint8_t { cheapest, rows, cols, patch, scanline };
  Map map = Map::cheapest;
  Index patch_width = 0;  // 0 is the cheapest.
  int word_bits = 0;      // 0 is the machine's own.
};

// How far a paper's table supports a cost, from the most to the least.
enum class Basis : std::uint8_t { validated, calibrated, extrapolated };

// Times are seconds on the simulated machine.
struct Account {
  double compute = 0;
  double communication = 0;
  double memory = 0;      // Between the PEs and the memory beside them.
  double host = 0;        // Of work that the array cannot do.
  double load = 0;        // Into the array and out of it; no part of seconds().
  double sequential = 0;  // What one PE would take for the array's work.
  Index bits_per_pe = 0;  // At the peak.
  Basis basis = Basis::validated;
  std::string map;  // The latest that was chosen, where there was a choice.
  std::set<std::string> warnings;

  std::string_view done_by;  // The host back end, if some of the work went there.
  bool gathered = false;     // One rank of a cluster did some of the work alone.

  double array_seconds() const { return compute + communication + memory; }
  double seconds() const { return array_seconds() + host; }
  Account& operator+=(const Account& more);
};

struct SimulatedMachine {
  std::string name;
  Index pes = 1;
  std::optional<double> cycle;  // In seconds, if it has a clock.
};

// Keeps the account of the statement under way. A simulator overrides it to add what the work would cost.
class Accountant {
 public:
  virtual ~Accountant() = default;

  // Ends the statement.
  virtual Account take() { return std::exchange(account, {}); }
  virtual std::optional<SimulatedMachine> machine() const { return std::nullopt; }
  // Of the run so far.
  virtual double machine_seconds() const { return 0; }
  virtual void note_output(const Shape& /*shape*/) {}

  Account account;
  Layout layout;
  int checks_under_way = 0;  // While this is positive, work only checks or shows values, and costs nothing.
};

// Work that is asked for while it lasts costs a simulated machine nothing.
class Unaccounted {
 public:
  explicit Unaccounted(Accountant& accountant) : accountant_(accountant) { ++accountant_.checks_under_way; }
  Unaccounted(const Unaccounted&) = delete;
  Unaccounted& operator=(const Unaccounted&) = delete;
  ~Unaccounted() { --accountant_.checks_under_way; }

 private:
  Accountant& accountant_;
};

}  // namespace cnum
