#include "backends/mpi/transport/transport.h"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "backends/base/error.h"

namespace cnum::mpi {
namespace {

// MPI counts in ints.
template <class Item, class Visit>
void in_chunks(std::span<Item> items, const Visit& visit) {
  constexpr std::size_t kMostItems = std::size_t{1} << 27;
  for (std::size_t at = 0; at < items.size(); at += kMostItems) {
    visit(items.data() + at, static_cast<int>(std::min(kMostItems, items.size() - at)));
  }
}

struct Requests final : Delivery {
  ~Requests() override { MPI_Waitall(static_cast<int>(all.size()), all.data(), MPI_STATUSES_IGNORE); }

  std::vector<MPI_Request> all;
};

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    int started = 0;
    MPI_Initialized(&started);
    if (started == 0) {
      MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &started);
      std::atexit([] { MPI_Finalize(); });
    }
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    std::array<int, 2> sides{};
    const std::array<int, 2> wraps{1, 1};
    MPI_Dims_create(ranks, 2, sides.data());
    rows = sides[0];
    // In the order given, as only the launcher's first rank has standard input.
    MPI_Cart_create(MPI_COMM_WORLD, 2, sides.data(), wraps.data(), 0, &torus_);
    MPI_Comm_rank(torus_, &rank);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(torus_, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local_rank);
    MPI_Comm_free(&machine);
  }

  int least(int mine) override {
    MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_INT, MPI_MIN, torus_);
    return mine;
  }

  void broadcast(std::span<std::byte> bytes, int from) override {
    in_chunks(bytes, [&](std::byte* first, int count) { MPI_Bcast(first, count, MPI_BYTE, from, torus_); });
  }

  void all_reduce(std::span<double> numbers) override {
    in_chunks(numbers, [&](double* first, int count) {
      MPI_Allreduce(MPI_IN_PLACE, first, count, MPI_DOUBLE, MPI_SUM, torus_);
    });
  }

  void reduce_scatter(std::span<const double> numbers, std::span<const int> counts, double* mine) override {
    MPI_Reduce_scatter(numbers.data(), mine, counts.data(), MPI_DOUBLE, MPI_SUM, torus_);
  }

  std::unique_ptr<Delivery> exchange(std::span<const Message> out, std::span<const Message> in) override {
    auto requests = std::make_unique<Requests>();
    const auto post = [&](auto call, std::span<const Message> messages) {
      for (const Message& message : messages) {
        in_chunks(message.bytes, [&](std::byte* first, int count) {
          call(first, count, MPI_BYTE, message.peer, 0, torus_, &requests->all.emplace_back());
        });
      }
    };
    post(MPI_Irecv, in);
    post(MPI_Isend, out);
    return requests;
  }

 private:
  MPI_Comm torus_ = MPI_COMM_NULL;
};

}  // namespace
}  // namespace cnum::mpi

cnum::mpi::Transport* cnum_transport() {
  static cnum::mpi::MpiTransport transport;
  return &transport;
}
