#pragma once

#include <stdexcept>

namespace cnum {

// Something that the user can mend. The text names the cause; the VM adds the place in the script.
class __attribute__((visibility("default"))) Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  // Of that place, from 1; 0 if it has none.
  int line = 0;
  int column = 0;
};

// Ends a run that was asked to stop. It is no Error, so that nothing takes it for a fault and adds to its text.
class __attribute__((visibility("default"))) Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

// Ends a run on the other ranks of a cluster, when one has failed. Its text is that rank's whole message.
class __attribute__((visibility("default"))) FailedElsewhere : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Thrown by a back end that finds an infinite or NaN state.
class Diverged : public Error {
 public:
  Diverged() : Error("the state became infinite or NaN") {}
};

}  // namespace cnum
