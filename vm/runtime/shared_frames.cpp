#include "vm/runtime/shared_frames.h"

#include <bit>

namespace cnum {
namespace {

Animations::Frame told(Team& team, const Animations::Frame& frame, int teller) {
  return {team.tell(frame.file, teller), team.split(frame.image, teller), team.tell_value(frame.levels, teller),
          team.tell_value(frame.frames_a_second, teller)};
}

}  // namespace

Value brought_here(Team* team, Value value) {
  if (auto* image = std::get_if<Image>(&value); image != nullptr && team != nullptr)
    image->array = team->gather(*image->array, true);
  return value;
}

bool is_unchanged(const Value& before, const Value& now) {
  if (before.index() != now.index()) return false;
  if (const auto* image = std::get_if<Image>(&before)) return image->array == std::get<Image>(now).array;
  if (const auto* matrix = std::get_if<MatrixPtr>(&before)) return *matrix == std::get<MatrixPtr>(now);
  if (const auto* text = std::get_if<Text>(&before)) return text->text == std::get<Text>(now).text;
  const auto bits = [](const Value& number) { return std::bit_cast<std::uint64_t>(number_in(number).value_or(0)); };
  return bits(before) == bits(now);
}

void FrameProducts::pass_on(std::vector<Animations::Frame> frames, Context& script, std::ostream& script_warnings) {
  Team* team = script.backend().team();
  for (int rank = 0; rank < (team != nullptr ? team->size() : 1); ++rank) {
    const auto text_of = [&](const std::ostringstream& stream) {
      return team != nullptr ? team->tell(stream.str(), rank) : stream.str();
    };
    script.out() << text_of(printed) << std::flush;
    if (const auto [text, is_new] = warned_.insert(text_of(warnings)); is_new) script_warnings << *text;
    const std::size_t count = team != nullptr ? team->tell_value(frames.size(), rank) : frames.size();
    for (std::size_t i = 0; i < count; ++i) {
      script.kept<Animations>().add(
          team,
          team == nullptr ? frames[i] : told(*team, rank == team->rank() ? frames[i] : Animations::Frame(), rank));
    }
  }
  printed.str("");
  warnings.str("");
}

}  // namespace cnum
