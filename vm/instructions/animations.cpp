#include "vm/instructions/animations.h"

#include <fnmatch.h>

#include <algorithm>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"

namespace cnum {

void refuse_two_writers(const std::string& file) {
  throw Error("record= and OUTPUT or PLOT both write " + file + ", so one would be lost; give each its own file");
}

void Animations::add(Communicator& communicator, const Frame& frame) {
  if (held) return held->frames.push_back(frame);
  const ArrayPtr image = communicator.gather(frame.image, false);
  if (!image) return;
  const std::filesystem::path name = io::identity_of(frame.file);
  if (recordings_.contains(name)) refuse_two_writers(frame.file);
  writers_.try_emplace(name, frame.file, frame.rate).first->second.add(*image, {frame.levels});
}

void Animations::note_recording(const std::string& file) {
  note_other_file(file);
  if (writers_.contains(*recordings_.insert(io::identity_of(file)).first)) refuse_two_writers(file);
}

bool Animations::is_source(const std::filesystem::path& file) const {
  const std::filesystem::path name = io::identity_of(file);
  std::error_code ignored;
  return std::filesystem::exists(name, ignored) && std::ranges::any_of(sources_, [&](const std::string& source) {
           const std::filesystem::path pattern = io::identity_of(source);
           return pattern == name || fnmatch(pattern.c_str(), name.c_str(), FNM_PATHNAME) == 0;
         });
}

void Animations::finish(bool was_interrupted, Observer* observer) {
  const InterruptCheck none([] {});
  std::exception_ptr failure;  // One file that fails does not cost the others.
  std::vector<std::string> films;
  for (auto& [name, writer] : std::exchange(writers_, {})) {
    try {
      if (!was_interrupted || !is_source(name)) writer.finish();
      if (!was_interrupted && observer != nullptr) films.push_back(name);
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  for (const std::string& file : films) observer->on_film(file);
}

}  // namespace cnum
