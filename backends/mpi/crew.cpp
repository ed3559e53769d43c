#include "backends/mpi/crew.h"

#include "backends/base/error.h"
#include "backends/mpi/split_array.h"

namespace cnum::mpi {
namespace {

std::size_t length_at(Transport& transport, const std::string& text, int teller) {
  std::size_t length = text.size();
  transport.broadcast(std::as_writable_bytes(std::span(&length, 1)), teller);
  return length;
}

}  // namespace

std::optional<std::string> Crew::first_failure(const std::string* mine) {
  const int first = transport_.least(mine != nullptr ? rank() : size());
  if (first == size()) return std::nullopt;
  std::string message = mine != nullptr ? *mine : "";
  message.resize(length_at(transport_, message, first));
  transport_.broadcast(std::as_writable_bytes(std::span(message)), first);
  return message;
}

void Crew::meet() {
  if (const std::optional<std::string> message = first_failure(nullptr)) throw FailedElsewhere(*message);
}

Transport& Crew::after_meeting() {
  meet();
  return transport_;
}

std::string Crew::tell(std::string text, int teller) {
  text.resize(length_at(after_meeting(), text, teller));
  after_meeting().broadcast(std::as_writable_bytes(std::span(text)), teller);
  return text;
}

void Crew::add_up(std::span<double> numbers) { after_meeting().add_up(numbers); }

Team::Part Crew::part_of(const Array& array) const {
  return {region_of(own_part(array.shape()), 0), SplitArray::of(array).part()};
}

ArrayPtr Crew::split(const ArrayPtr& whole, int holder) {
  struct Form {
    bool exists = false;
    Shape shape;
    Precision precision = Precision::f32;
  };
  const Form form = tell_value(whole ? Form{true, whole->shape(), whole->precision()} : Form(), holder);
  if (!form.exists) return nullptr;
  const Partition cut = partition(form.shape);
  const Plan plan(
      *this, cut.whole(), [&](int rank) { return rank == holder ? cut.whole() : Rect(); },
      [&](int rank) { return std::vector{cut.part(rank)}; });
  const std::shared_ptr<Array> part = Fetch(*this, plan, whole.get(), form.shape, form.precision).windows().front();
  return std::make_shared<SplitArray>(*this, form.shape, form.precision, part);
}

ArrayPtr Crew::gather(const Array& array, bool everywhere) {
  note_gathered();
  const Rect whole = partition(array.shape()).whole();
  return SplitArray::of(array).window([&](int rank) { return everywhere || rank == 0 ? whole : Rect(); });
}

}  // namespace cnum::mpi
