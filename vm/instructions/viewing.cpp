#include "vm/instructions/viewing.h"

#include <cmath>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"
#include "vm/instructions/files.h"

namespace cnum {
namespace {

void check_is_animation(const std::string& file) {
  if (io::kind_of(file) != io::FileKind::animation)
    throw Error("record= writes .gif, .mp4, .avi or .webm, and " + file + " is none");
}

}  // namespace

void Viewing::foresee(const Call& call, Foresight& foresight) {
  const std::string* file = foresee_write(call, "record", foresight);
  if (file == nullptr) return;
  check_is_animation(*file);
  io::check_writable(*file);
  io::check_frame_rate(*file, frame_rate_of(call, false));
  if (foresight.is_certain && foresight.extended.contains(*foresight.recorded.insert(io::identity_of(*file)).first))
    refuse_two_writers(*file);
}

Viewing::Viewing(Call& call)
    : call_(call), observer_(call.context().observer()), records_(call.find("record") != nullptr) {
  if (records_) {
    const std::string& file = call.text("record");
    check_is_animation(file);
    call.context().kept<Animations>().note_recording(file);
    if (call.context().backend().communicator().is_root()) recording_.emplace(file, frame_rate_of(call, false));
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
  const ArrayPtr image = call_.context().backend().communicator().gather(moment.image(Moment::Part::output), false);
  if (image) recording_->add(*image, {call_.context().settings().levels});
  last_recorded_ = moment.steps;
  const double every = call_.number("every");
  frame_due_ = every * (std::floor((moment.time + 2e-6 * std::min(moment.step, every)) / every) + 1);
}

void Viewing::finish(bool was_interrupted) {
  if (!recording_ || (was_interrupted && call_.context().kept<Animations>().is_source(call_.text("record")))) return;
  const InterruptCheck none([] {});
  recording_->finish();
}

}  // namespace cnum
