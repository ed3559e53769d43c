#include "backends/mpi/ranks.h"

#include "backends/base/error.h"
#include "backends/mpi/split_array.h"

namespace cnum::mpi {
namespace {

std::size_t length_at(Transport& transport, const std::string& text, int root) {
  std::size_t length = text.size();
  transport.broadcast(std::as_writable_bytes(std::span(&length, 1)), root);
  return length;
}

}  // namespace

std::optional<std::string> Ranks::first_failure(const std::string* mine) {
  const int first = transport_.least(mine != nullptr ? rank() : size());
  if (first == size()) return std::nullopt;
  std::string message = mine != nullptr ? *mine : "";
  message.resize(length_at(transport_, message, first));
  transport_.broadcast(std::as_writable_bytes(std::span(message)), first);
  return message;
}

void Ranks::barrier() {
  if (const std::optional<std::string> message = first_failure(nullptr)) throw FailedElsewhere(*message);
}

Transport& Ranks::after_barrier() {
  barrier();
  return transport_;
}

std::string Ranks::broadcast(std::string text, int root) {
  text.resize(length_at(after_barrier(), text, root));
  after_barrier().broadcast(std::as_writable_bytes(std::span(text)), root);
  return text;
}

void Ranks::all_reduce(std::span<double> numbers) { after_barrier().all_reduce(numbers); }

double Ranks::fold(Reduction reduction, double mine) {
  std::vector<double> shares(size());
  shares[rank()] = mine;
  all_reduce(shares);
  double total = neutral_of(reduction);
  for (const double share : shares) total = folded(reduction, total, share);
  return total;
}

Communicator::Part Ranks::part_of(const Array& array) const {
  return {region_of(own_part(array.shape()), 0), SplitArray::of(array).part()};
}

ArrayPtr Ranks::split(const ArrayPtr& whole, int holder) {
  struct Form {
    bool exists = false;
    Shape shape;
    Precision precision = Precision::f32;
  };
  const Form form = broadcast_value(whole ? Form{true, whole->shape(), whole->precision()} : Form(), holder);
  if (!form.exists) return nullptr;
  const Partition cut = partition(form.shape);
  const Exchange exchange(
      *this, cut.whole(), [&](int rank) { return rank == holder ? cut.whole() : Rect(); },
      [&](int rank) { return std::vector{cut.part(rank)}; });
  const std::shared_ptr<Array> part = Fetch(*this, exchange, whole.get(), form.shape, form.precision).windows().front();
  return std::make_shared<SplitArray>(*this, form.shape, form.precision, part);
}

ArrayPtr Ranks::gather(const ArrayPtr& array, bool everywhere) {
  if (!array) return nullptr;
  note_gathering();
  const Rect whole = Rect::of(array->shape());
  return SplitArray::of(*array).window([&](int rank) { return everywhere || rank == 0 ? whole : Rect(); });
}

}  // namespace cnum::mpi
