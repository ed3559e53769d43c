#include "vm/instructions/viewing.h"

#include <cmath>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"
#include "vm/instructions/colours.h"
#include "vm/instructions/files.h"

namespace cnum {
namespace {

// False for .npy.
bool is_film(const std::string& file) {
  const io::FileKind kind = io::kind_of(file);
  if (kind == io::FileKind::animation || kind == io::FileKind::npy) return kind == io::FileKind::animation;
  throw Error("record= writes .gif, .mp4, .avi, .webm or .npy, and " + file + " is none");
}

}  // namespace

void Viewing::foresee(const Call& call, Foresight& foresight) {
  const std::string* file = foresee_write(call, "record", foresight);
  if (file == nullptr) return;
  if (is_film(*file)) io::check_frame_rate(*file, frame_rate_of(call, false));
  io::check_writable(*file);
  if (foresight.is_certain && foresight.extended.contains(*foresight.recorded.insert(io::identity_of(*file)).first))
    refuse_two_writers(*file);
}

Viewing::Viewing(Call& call)
    : call_(call), observer_(call.context().observer()), records_(call.find("record") != nullptr) {
  if (!records_ && asks_for_colours(call)) throw Error("colors= and range= go with record=");
  if (records_) {
    const std::string& file = call.text("record");
    const bool films = is_film(file);
    if (asks_for_colours(call)) check_takes_colours(file);
    call.context().kept<Animations>().note_recording(file);
    if (call.context().backend().communicator().is_root()) {
      films ? static_cast<void>(recording_.emplace(file, frame_rate_of(call, false)))
            : static_cast<void>(series_.emplace(file));
    }
  }
  observer_due_ = observer_ != nullptr ? 0 : Observer::kAtTheEnd;
  frame_due_ = records_ ? 0 : HUGE_VAL;
}

void Viewing::see(const Moment& moment, bool has_reached_due_time) {
  if (records_ && (has_reached_due_time || moment.is_last) && moment.steps != last_recorded_) record(moment);
  if (observer_ == nullptr || (moment.steps < observer_due_ && !moment.is_last)) return;
  observer_due_ =
      moment.steps + std::clamp<std::int64_t>(observer_->on_moment(moment), 1, Observer::kAtTheEnd - moment.steps);
}

// A frame is due at the first step that reaches each multiple of `every`.
void Viewing::record(const Moment& moment) {
  ArrayPtr image = moment.image(Moment::Part::output);
  if (asks_for_colours(call_)) image = coloured(call_, image);
  image = call_.context().backend().communicator().gather(image, false);
  if (recording_) recording_->add(*image, {call_.context().settings().levels});
  if (series_) series_->add(*image);
  last_recorded_ = moment.steps;
  const double every = call_.number("every");
  frame_due_ = every * (std::floor((moment.time + 2e-6 * std::min(moment.step, every)) / every) + 1);
}

void Viewing::finish(bool was_interrupted) {
  if (!records_ || (was_interrupted && call_.context().kept<Animations>().is_source(call_.text("record")))) return;
  const InterruptCheck none([] {});
  if (recording_) recording_->finish();
  if (series_) series_->finish();
  if (recording_ && observer_ != nullptr) observer_->on_film(call_.text("record"));
}

}  // namespace cnum
