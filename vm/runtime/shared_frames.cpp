#include "vm/runtime/shared_frames.h"

#include <bit>

#include "vm/core/error.h"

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

void FrameProducts::pass_on(const Animations::Held& held, Context& script, std::ostream& script_warnings) {
  Team* team = script.backend().team();
  for (int rank = 0; rank < (team != nullptr ? team->size() : 1); ++rank) {
    const bool is_mine = team == nullptr || rank == team->rank();
    const auto text_of = [&](const std::string& mine) { return team != nullptr ? team->tell(mine, rank) : mine; };
    const auto count_of = [&](std::size_t mine) { return team != nullptr ? team->tell_value(mine, rank) : mine; };
    script.out() << text_of(printed.str()) << std::flush;
    if (const auto [text, is_new] = warned_.insert(text_of(warnings.str())); is_new) script_warnings << *text;
    if (is_mine && failure) std::rethrow_exception(failure);

    auto name = held.other_files.begin();
    for (std::size_t left = count_of(held.other_files.size()); left > 0; --left) {
      const auto [file, is_new] = written_.insert(text_of(is_mine ? *name++ : ""));
      if (!is_new) throw Error("with split=frame each frame must write files of its own, but two write " + *file);
    }
    for (std::size_t i = 0, count = count_of(held.frames.size()); i < count; ++i) {
      const Animations::Frame mine = is_mine ? held.frames[i] : Animations::Frame();
      script.kept<Animations>().add(team, team != nullptr ? told(*team, mine, rank) : mine);
    }
  }
  printed.str("");
  warnings.str("");
}

}  // namespace cnum
