// `frames ... split=frame`: on a cluster each frame is one rank's alone.
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "backends/base/error.h"
#include "vm/instructions/files.h"
#include "vm/runtime/interpreter.h"

namespace cnum {
namespace {

Animations::Frame told(Communicator& communicator, const Animations::Frame& frame, int root) {
  return {communicator.broadcast(frame.file, root), communicator.split(frame.image, root),
          communicator.broadcast_value(frame.levels, root), communicator.broadcast_value(frame.rate, root)};
}

// With any image whole, on this rank's own back end.
Value brought_here(Communicator& communicator, Value value) {
  if (auto* image = std::get_if<Image>(&value)) image->array = communicator.gather(image->array, true);
  return value;
}

// What frames print and add to animations, held until it can be passed on in their order.
class FrameProducts {
 public:
  std::ostringstream printed;
  std::ostringstream warnings;
  std::exception_ptr failure;  // It is thrown in its turn.

  // Every rank has had at most one frame since the last call.
  void pass_on(const Animations::Held& held, Context& script, std::ostream& script_warnings);

 private:
  std::set<std::string> warned_;
  std::set<std::string> written_;
};

void FrameProducts::pass_on(const Animations::Held& held, Context& script, std::ostream& script_warnings) {
  Communicator& communicator = script.backend().communicator();
  for (int rank = 0; rank < communicator.size(); ++rank) {
    const bool is_mine = rank == communicator.rank();
    const auto text_of = [&](const std::string& mine) { return communicator.broadcast(mine, rank); };
    const auto count_of = [&](std::size_t mine) { return communicator.broadcast_value(mine, rank); };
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
      script.kept<Animations>().add(communicator, told(communicator, mine, rank));
    }
    for (std::size_t i = 0, count = count_of(held.rows.size()); i < count; ++i) {
      const TableRows mine = is_mine ? held.rows[i] : TableRows();
      append_rows(script, {text_of(mine.file), text_of(mine.header), text_of(mine.lines),
                           communicator.broadcast_value(mine.columns, rank)});
    }
  }
  printed.str("");
  warnings.str("");
}

}  // namespace

void Interpreter::share_frames(const std::string& source) {
  if (std::ranges::any_of(frames_, [](const Frame& frame) { return !frame.masks.empty(); })) {
    throw Error("a loop with split=frame cannot stand inside a where");
  }
  Communicator& communicator = backend().communicator();
  FrameProducts products;
  const Environment apart{backend().local(),   products.printed,  settings(),           environment_.arguments,
                          environment_.report, products.warnings, environment_.observer};
  Interpreter body(program_, apart);
  for (const Frame& frame : frames_) {
    Frame& copy = body.frames_.emplace_back(frame.routine);
    copy.next = frame.next;
    copy.imposed = frame.imposed;
    if (&frame != &frames_.front() && &frame != &frames_.back()) continue;
    std::ranges::transform(frame.registers, copy.own.begin(),
                           [&](const Value* value) { return brought_here(communicator, *value); });
  }
  std::optional<Animations::Held>& held = body.kept<Animations>().held;
  io::FrameReader reader(source, Communicator::single());
  double frames_with_seeds = 0;
  for (bool has_more = true; has_more;) {
    held.emplace();
    for (int rank = 0; rank < communicator.size() && has_more; ++rank) {
      has_more = reader.advance();
      if (!has_more || rank != communicator.rank()) continue;
      try {
        if (body.run_shared_frame(*this, reader)) ++frames_with_seeds;
      } catch (const Error&) {
        products.failure = std::current_exception();
      }
    }
    products.pass_on(*held, *this, environment_.warnings);
  }
  communicator.all_reduce({&frames_with_seeds, 1});
  if (frames_with_seeds > 0) seeds_.leave_frames();
}

bool Interpreter::run_shared_frame(const Interpreter& script, io::FrameReader& reader) {
  const Seeds first_seeds = script.seeds_.of_frame(reader.index());
  seeds_ = first_seeds;
  lasting_ = script.lasting_;
  shared_reader_ = &reader;
  const std::array<Frame*, 2> seen{&frames_.front(), &frames_.back()};
  const std::array before{seen[0]->own, seen[1]->own};
  run_and_locate_errors();
  frames_.back().next = script.frames_.back().next;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    for (std::size_t reg = 0; reg < before[i].size(); ++reg) {
      const std::string& name = seen[i]->routine.registers[reg];
      if (is_unwritten(before[i][reg]) || name.starts_with('.') || is_unchanged(before[i][reg], seen[i]->own[reg]))
        continue;
      throw Error(fmt::format(
          "with split=frame no frame may depend on another, but this loop changes '{}', which was set before it",
          name));
    }
    std::ranges::copy(before[i], seen[i]->own.begin());
  }
  return seeds_ != first_seeds;
}

}  // namespace cnum
