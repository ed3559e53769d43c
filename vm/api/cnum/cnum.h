// cnum as a C++17 library. <cnum/opencv.h> adds cv::Mat. Whatever a user can mend is thrown as cnum::Error, with the
// text that the command would print.
#pragma once

#include <cnum/error.h>

#include <array>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#pragma GCC visibility push(default)

namespace cnum {

// Cells that the caller owns, and that are copied at once. Booleans make a truth image. An integer that the machine's
// precision cannot hold is an error.
struct CellView {
  std::variant<const float*, const double*, const bool*, const std::int32_t*, const std::int64_t*, const std::uint64_t*,
               const std::uint8_t*, const std::int16_t*, const std::uint16_t*>
      data;
  std::int64_t height = 1;
  std::int64_t width = 1;
  std::int64_t channels = 1;
  // In cells: to the next row, column and channel. By default the channels of a pixel lie together, with no gaps.
  std::array<std::int64_t, 3> strides{width * channels, channels, 1};
  bool truth = false;  // Makes a truth image of any cells: true where they are positive.
  std::int64_t filters =
      0;  // If not 0, the axes are (filters, channels / filters, height, width), as of CONV's weights.
};

// An image, channel after channel and row by row, in the machine's precision.
struct Cells {
  std::variant<std::vector<float>, std::vector<double>> values;
  std::int64_t height = 1;
  std::int64_t width = 1;
  std::int64_t channels = 1;
  bool truth = false;  // The cells are 1 or 0, and a gene or a picture takes them as +1 or -1.
  std::int64_t filters = 0;

  double at(std::int64_t row, std::int64_t col, std::int64_t channel = 0) const;
  CellView view() const;
};

// An image's own cells, as floats or doubles in the order of Cells. They never change, and last as long as `owner`.
struct SharedCells {
  CellView cells;
  std::shared_ptr<const void> owner;
};

using Register = std::variant<double, std::string, Cells>;

// A gene or dynamics between two steps. It lasts for the call that it is given to.
struct Step {
  enum class Part : std::uint8_t { input, start, feed_forward, state, output };

  std::int64_t taken = 0;
  std::int64_t most = 0;  // Steps in all, unless it settles sooner. A guess, if the steps are chosen as it goes.
  double dt = 0;          // The present step.
  std::int64_t cells = 0;
  bool settles = false;
  bool is_last = false;
  // Dynamics show their first layer, and have no input or feed-forward. The state or output costs a pass.
  std::function<std::optional<Cells>(Part)> image;
  double elapsed = 0;
  double end_time = 0;  // The limit, if it settles.

  double time() const { return elapsed; }
};

// A still that PLOT has written. It lasts for the call that it is given to.
struct Plot {
  std::string file;
  std::function<Cells()> picture;
  // What lies within the axes alone, in so many pixels, and words for the rest.
  std::function<std::pair<Cells, std::string>(std::int64_t height, std::int64_t width)> sketch;
};

// Its calls come on the thread that runs the script. What one throws ends the run, and is passed on.
class Watcher {
 public:
  static constexpr std::int64_t kAtTheEnd = std::numeric_limits<std::int64_t>::max();

  virtual ~Watcher() = default;

  virtual void on_run() {}
  // The texts last as long as the run.
  virtual void on_statement(std::string_view /*name*/, std::string_view /*file*/, int /*line*/) {}
  // Before a network's first step and after its last. Returns how many steps may pass before the next call.
  virtual std::int64_t on_step(const Step& /*step*/) { return kAtTheEnd; }
  // False promises not to ask the last Step for its state, which a gene then need not make.
  virtual bool wants_images() const { return true; }
  // How far a long statement such as LEARN has got.
  virtual void on_remark(std::string_view /*text*/) {}
  // Of a fit, after each round. The last call has `done` equal to `rounds`.
  virtual void on_round(std::int64_t /*done*/, std::int64_t /*rounds*/, double /*loss*/) {}
  virtual void on_show(std::string_view /*title*/, const std::function<Cells()>& /*image*/) {}
  virtual void on_plot(const Plot& /*plot*/) {}
  // After a GIF or a video is complete.
  virtual void on_film(const std::string& /*file*/) {}
  // About a hundred times a second.
  virtual void on_pulse() {}
};

// As on the command line.
struct Options {
  std::string backend = "mc";
  int threads = 0;  // 0 is all cores.
  std::string machine = "hap:4096";
  bool execute_pes = false;
  bool f64 = false;
  double dt = 0;  // 0 leaves the steps to each network.
  bool white_is_positive = false;
  std::vector<std::string> include_folders;
  bool report = false;                // Times each statement, for Machine::report().
  std::ostream* out = nullptr;        // For PRINT; null is std::cout.
  std::ostream* warnings = nullptr;   // Null is std::cerr.
  std::optional<std::uint64_t> seed;  // For random numbers that have none; below 2^53.
  std::optional<int> device;          // The GPU, from 0. On a cluster, that of each machine's first rank.
  bool keeps_tables = false;          // APPEND goes on with the files of earlier runs, as at the prompt.

  // Sets backend, threads, device, machine, precision, dt, polarity or seed from its text, and says what would fit if
  // that does not.
  void set(std::string_view name, const std::string& text);
};

struct Source {
  std::string text;
  std::string name = "<script>";                  // For messages.
  std::string file;                               // If it came from one; `include` looks beside it.
  std::map<std::string, std::string> parameters;  // As by -D; also for a param of the machine's earlier scripts.
  std::vector<std::string> inputs;  // Registers that will be set before a run, besides those that the machine has now.

  static Source from_file(const std::string& file);
  // Of all that the stream has left.
  static Source from_stream(std::istream& stream, const std::string& name);
};

// It can be run any number of times, by any machine.
class CompiledScript {
 public:
  std::string disassembly() const;
  // Throws Error if the script names a $N beyond `count`.
  void check_arguments(std::size_t count) const;

 private:
  friend class Machine;
  struct Code;

  std::shared_ptr<const Code> code_;
};

// One run of one gene.
struct GeneCall {
  struct Template {
    std::int64_t height = 1;
    std::vector<double> weights{0};  // Row by row.
  };

  std::string
      name;  // Of the standard library's gene, or of one that the machine's scripts define. If empty, these three:
  double z = 0;
  Template feedback;
  Template control;
  std::optional<double> time;  // By default the gene's own, or until it settles.
  std::optional<double> dt;
  std::string options;  // As in CDO, such as "boundary=periodic method=rk4".
};

struct GeneResult {
  Cells output;
  Cells state;
};

// Keeps registers and definitions from one script to the next, even if a script fails. One thread may use it at a time.
class Machine {
 public:
  explicit Machine(Options options = {});
  Machine(Machine&&) noexcept;
  Machine& operator=(Machine&&) noexcept;
  ~Machine();

  // Its warnings go to Options::warnings.
  CompiledScript compile(const Source& source);
  // The arguments are $1, $2, ... Animations are complete when it returns.
  void run(const CompiledScript& script, const std::vector<std::string>& arguments = {});
  void run(const std::string& text) { run(compile({text})); }
  // Puts an expression's value in a register.
  void evaluate(const Source& expression, const std::string& name);
  // It leaves the registers alone. U and X0 may be numbers, but not both.
  GeneResult run_gene(const GeneCall& gene, const std::variant<double, CellView>& input,
                      const std::variant<double, CellView>& start);

  // On "mpi" and "mpi:cuda" every rank makes the same calls, with the same watchers, and only rank 0 prints and writes.
  // If one rank fails, the others throw cnum::FailedElsewhere. On a back end that is no cluster this is rank 0 of 1.
  int rank() const;
  int ranks() const;
  // Calls `read` on rank 0 alone, and gives every rank its name, file and text.
  Source read_once(const std::function<Source()>& read);

  // Makes the run under way throw cnum::Interrupted soon. Any thread or signal handler may call it.
  void interrupt() noexcept;

  // Until it is erased or Source::parameters replaces it, such a register wins over the default of a param.
  void set(const std::string& name, double number);
  void set(const std::string& name, const std::string& text);
  void set(const std::string& name, const CellView& cells);
  Register get(const std::string& name) const;
  // Nothing for a number or a string. It makes no copy where the back end keeps the cells in this memory.
  std::optional<SharedCells> share(const std::string& name) const;
  void erase(const std::string& name);
  std::vector<std::string> registers() const;
  // A number or a string; an image's shape and range, and if it is small its cells.
  std::string describe(const std::string& name) const;

  void watch(std::shared_ptr<Watcher> watcher);
  // For the start of every network, and each of its steps.
  void on_each_step(std::function<void(const Step&)> callback);

  // Of the last run that succeeded: JSON, if Options::report was set; and on sim a table for people. Else empty.
  std::string report() const;
  std::string cost_table() const;

  // As cnum::help_on(), but the definitions of the machine's scripts come first.
  std::string help_on(std::string_view name) const;
  // The names that could stand where the last word of an unfinished line does.
  std::vector<std::string> names_for(std::string_view line) const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

// The thesis's windows: input, start, feed-forward, state and output of a running gene; and those of SHOW.
class LiveView : public Watcher {
 public:
  // A paced view starts at a step a frame, and doubles that each second. Any other opens only for long runs, and hardly
  // slows them. With no display, neither does anything.
  static std::shared_ptr<LiveView> make(const Options& options, bool paced);

  virtual bool has_display() = 0;
  // If it has none.
  virtual std::string why_no_display() const = 0;
  // Serves the windows between runs, for about so long. False if none is open.
  virtual bool serve(int milliseconds) = 0;
};

// What the command prints for it.
std::string message_of(const std::exception& error);
// Whole or not at all, as OUTPUT does.
void write_text_file(const std::string& file, std::string_view text);
// Throws the Error that writing it would.
void check_writable(const std::string& file);

std::string version();
// Each back end's name and summary; the default is first.
std::vector<std::array<std::string, 2>> backend_summaries();
// What --list and --help NAME print.
std::string list_of_names();
std::string help_on(std::string_view name);
// "; did you mean 'NAME'?" for the candidate that `typed` is a slip away from, or nothing.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& candidates);

enum class EntryKind : std::uint8_t {
  unfinished,  // A block or a bracket is still open.
  expression,  // It may also be a call of a `proc` with no operands.
  statements,  // Or nothing that parses.
};

// What a person has typed so far.
EntryKind kind_of_entry(const std::string& text);

}  // namespace cnum

#pragma GCC visibility pop
