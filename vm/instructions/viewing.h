#pragma once

#include <optional>

#include "vm/instructions/call.h"
#include "vm/io/animation_writer.h"
#include "vm/io/npy_series.h"

namespace cnum {

// What sees a network while it runs: the run's observer, and the animation of record=.
class Viewing {
 public:
  explicit Viewing(Call& call);
  static void foresee(const Call& call, Foresight& foresight);

  bool is_wanted() const { return observer_ != nullptr || records_; }
  bool wants_last_state() const { return observer_ != nullptr && observer_->wants_images(); }
  // see() is next due at this step, or at the first that reaches this time.
  std::int64_t due_step() const { return observer_due_; }
  double due_time() const { return frame_due_; }
  void see(const Moment& moment, bool has_reached_due_time);
  // Keeps what was recorded, unless that is only a part and would replace a file that the run reads.
  void finish(bool was_interrupted);

 private:
  void record(const Moment& moment);

  Call& call_;
  Observer* observer_;
  bool records_;
  std::optional<io::AnimationWriter> recording_;  // One of these two, on the rank that writes.
  std::optional<io::NpySeries> series_;
  std::int64_t observer_due_;
  double frame_due_;
  std::int64_t last_recorded_ = -1;
};

}  // namespace cnum
