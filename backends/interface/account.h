// What a back end has to say of a statement's work, besides its results.
#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "backends/base/array.h"

namespace cnum {

// How a statement is laid on a simulated machine. It changes no result but those of analogue registers.
struct Layout {
  enum class Map : std::uint8_t { cheapest, rows, cols, patch, scanline };
  Map map = Map::cheapest;
  Index patch_width = 0;  // 0 is the cheapest.
  int word_bits = 0;      // 0 is the machine's own.
};

// How far a paper's table supports a cost, from the most to the least.
enum class Basis : std::uint8_t { validated, calibrated, extrapolated };

// Something that the real machine could not do.
struct Shortfall {
  std::string text;
  double need = 0;         // Of two of a kind, the one that needs more is told.
  std::int64_t count = 1;  // Of the calls in which it came up.

  Shortfall& operator+=(const Shortfall& more);
};

// A weight, and what a machine with no multiplier has in its place.
struct Rounding {
  double wanted = 1;
  double held = 1;

  double share() const { return std::abs(held / wanted - 1); }
};

// Times are seconds on the simulated machine.
struct Account {
  double compute = 0;
  double communication = 0;
  double memory = 0;             // Between the PEs and the memory beside them.
  double host = 0;               // Of work that the array cannot do.
  double load = 0;               // Into the array and out of it; no part of seconds().
  double sequential = 0;         // What one PE would take for the array's work.
  Index bits_per_pe = 0;         // At the peak.
  Index analogue_registers = 0;  // Likewise.
  Rounding rounding;             // The worst.
  std::int64_t frames = 0;       // That loops have taken.
  Basis basis = Basis::validated;
  Basis count_basis = Basis::validated;       // Of the cycles of an analogue machine, as against their time.
  std::string map;                            // The latest that was chosen, where there was a choice.
  std::map<std::string, Shortfall> warnings;  // By their kind.

  std::string_view done_by;  // The host back end, if some of the work went there.
  bool gathered = false;     // One rank of a cluster did some of the work alone.

  double array_seconds() const { return compute + communication + memory; }
  double seconds() const { return array_seconds() + host; }
  Account& operator+=(const Account& more);
  void warn(const std::string& text) { warn(text, {text}); }
  void warn(const std::string& kind, const Shortfall& shortfall);
  void note(const Rounding& other) { rounding = other.share() > rounding.share() ? other : rounding; }
};

struct SimulatedMachine {
  std::string name;
  Index pes = 1;
  std::optional<double> cycle;  // In seconds, if it has a clock.
  bool is_camera = false;
  bool is_analogue = false;
  // Of the results that a run gives.
  bool rounds_weights = false;
  bool is_noisy = false;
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
  virtual void note_output(const Shape& /*shape*/, bool /*is_truth*/) {}
  // The array holds a matrix that the script spells out.
  virtual void note_literal(const ArrayPtr& /*array*/) {}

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
