// What one rank asks of its own back end and of the transport, and which card it takes.
#include <doctest/doctest.h>

#include <cstdlib>
#include <set>
#include <string>

#include "backends/cpu/cpu.h"
#include "backends/cuda/cuda.h"
#include "backends/cuda/emulator/emulator.h"
#include "backends/mpi/cluster.h"
#include "backends/registry.h"
#include "tests/backends/dice.h"

namespace cnum::test {
namespace {

// What has happened, a letter each: ( and ) for halos that leave and arrive, s for steps with no verdict, v for a
// verdict, and w for a look at the whole state.
struct Log {
  std::string events;
  std::set<ArrayPtr> borrowed;
};

// The first of two ranks, whose peer holds the same cells as it does.
class TwinTransport final : public mpi::Transport {
 public:
  explicit TwinTransport(Log& log) : log_(log) { ranks = rows = 2; }

  int least(int mine) override { return mine; }
  void broadcast(std::span<std::byte> /*bytes*/, int /*from*/) override { FAIL("a broadcast"); }
  void all_reduce(std::span<double> /*numbers*/) override {}
  void reduce_scatter(std::span<const double> /*numbers*/, std::span<const int> /*counts*/, double* /*mine*/) override {
    FAIL("a reduce-scatter");
  }

  std::unique_ptr<mpi::Delivery> exchange(std::span<const Message> out, std::span<const Message> in) override {
    REQUIRE((out.size() == 1 && in.size() == 1 && out[0].bytes.size() == in[0].bytes.size()));
    std::ranges::copy(out[0].bytes, in[0].bytes.begin());
    return std::make_unique<Flight>(log_);
  }

 private:
  struct Flight final : mpi::Delivery {
    explicit Flight(Log& kept) : log(kept) { log.events += '('; }
    ~Flight() override { log.events += ')'; }

    Log& log;
  };

  Log& log_;
};

class LoggedRun final : public Run {
 public:
  LoggedRun(std::unique_ptr<Run> run, Log& log) : run_(std::move(run)), log_(log) {}

  void advance(std::int64_t steps) override { after('v').advance(steps); }
  void advance_unchecked(std::int64_t steps) override { after('s').advance_unchecked(steps); }
  double measure(int index, double enough, const Rect& cells) override { return run_->measure(index, enough, cells); }
  Probe probe(Index row, Index col) override { return run_->probe(row, col); }
  Result show(bool with_output) override { return after('w').show(with_output); }
  void set_state(Arrays layers) override { run_->set_state(std::move(layers)); }
  std::string_view path() const override { return run_->path(); }

  Arrays borrow_state() override {
    Arrays layers = run_->borrow_state();
    log_.borrowed.insert(layers.front());
    return layers;
  }

 private:
  Run& after(char event) {
    log_.events += event;
    return *run_;
  }

  std::unique_ptr<Run> run_;
  Log& log_;
};

constexpr Shape kPart{512, 256};
constexpr Shape kWhole{2 * kPart.height, kPart.width};

// Logs the run of the part, and not those of the strips.
class LoggedBackend final : public Backend {
 public:
  LoggedBackend(std::shared_ptr<Backend> real, Log& log) : Backend(std::move(real)), log_(log) {}

  std::string_view name() const override { return host_->name(); }
  std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) override {
    return host_->allocate(shape, precision);
  }
  ArrayPtr map(const Map& operation) override { return host_->map(operation); }
  double reduce(const Map& cells, Reduction reduction) override { return host_->reduce(cells, reduction); }

  Plan plan(StepPtr step) override {
    if (step->shape != kPart) return host_->plan(step);
    return [this, real = host_->plan(step)](Arrays fields, ir::Parameters parameters) {
      return std::make_unique<LoggedRun>(real(std::move(fields), std::move(parameters)), log_);
    };
  }

 private:
  Log& log_;
};

// A pulse in each part that runs down a row a step, through cells that rest.
struct Rank {
  explicit Rank(const std::shared_ptr<Backend>& real)
      : cluster(make_mpi_backend(
            "twins", [&](int) { return std::make_shared<LoggedBackend>(real, log); }, transport)) {
    Gene gene{{kWhole, Precision::f32, {Boundary::Kind::periodic}, Method::euler, 1}};
    gene.feedback = {{-1, 0, 2}};
    Index cell = 0;
    gene.start = array_from(*cluster, kWhole, Precision::f32, [&] { return cell++ % kPart.cells() == 9 ? 2 : -2; });
    run = cluster->start(gene);
    log.events.clear();
  }

  static constexpr std::int64_t kRound = 16;  // Steps, for a part of this height.

  Log log;
  TwinTransport transport{log};
  std::unique_ptr<Backend> cluster;
  std::unique_ptr<Run> run;
};

TEST_CASE("a part is stepped while its halos travel, and gives one verdict at the end") {
  const Rank rank(make_cpu_backend());
  rank.run->advance(4 * Rank::kRound);
  CHECK(rank.log.events == "s(s)(s)(s)v");
}

TEST_CASE("a part sleeps on through rounds and measures, and a pulse from beyond the cut wakes it") {
  Rank rank(make_cpu_backend());
  rank.run->advance(4 * Rank::kRound);
  rank.log.borrowed.clear();
  for (int stretch = 0; stretch < 4; ++stretch) {
    rank.run->advance(kPart.height / 4);
    CHECK_FALSE(is_settled(*rank.run, kWhole, 1e-3));
  }
  CHECK(rank.log.borrowed.size() == 1);  // Passes, or tiles that had all been woken, would lend new arrays.
  CHECK(rank.run->path() == "sleeping-tiles");
  CHECK(rank.run->probe(4 * Rank::kRound, 9).state == 2);
}

TEST_CASE("only halos cross between a card and its host") {
  const auto emulator = cuda::make_emulator();
  const Rank rank(make_cuda_backend(emulator));
  const cuda::Emulator::Record before = emulator->record();
  rank.run->advance(2 * Rank::kRound);
  const cuda::Emulator::Record& after = emulator->record();
  // At each of two cuts, two mendings write one depth of rows, and a refreshing fills a strip of three.
  const std::size_t halos = Rank::kRound * kPart.width * sizeof(float) * 2 * (2 + 3);
  constexpr std::size_t kVerdicts = 1024;
  CHECK(after.uploaded_bytes - before.uploaded_bytes == halos);
  CHECK(after.downloaded_bytes - before.downloaded_bytes <= halos + kVerdicts);
}

TEST_CASE("the ranks of a machine take its cards in turn") {
  for (int rank = 0; rank < 4; ++rank) CHECK(card_for(rank, 0, 4) == rank);
  CHECK(card_for(1, 2, 4) == 3);
  CHECK(card_for(2, 2, 4) == 0);
  CHECK(card_for(3, 0, 1) == 0);
  CHECK(card_for(1, 4, 4) == 4);
}

const char* launched_as() { return std::getenv("OMPI_COMM_WORLD_LOCAL_RANK"); }

TEST_CASE("MPI gives a back end its rank on the machine" * doctest::skip(launched_as() == nullptr)) {
  int given = -1;
  make_mpi_backend("mpi", [&](int local_rank) {
    given = local_rank;
    return make_cpu_backend();
  });
  CHECK(std::to_string(given) == launched_as());
}

}  // namespace
}  // namespace cnum::test
