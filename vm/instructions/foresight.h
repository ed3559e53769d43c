// What can be known of a run's files before it starts, so that no work is done in vain.
#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

namespace cnum {

class Foresight {
 public:
  // Of the statement in hand: the operands and options that it has, but whose values only the run will show.
  std::set<std::string_view> unknown;
  bool is_certain = true;  // To run.

  // A file that the statement reads, and what throws if that cannot work. It is asked once all writes are known.
  struct Read {
    std::string file;
    std::function<void()> check;
  };
  std::vector<Read> reads;

  std::set<std::filesystem::path> written;  // By io::identity_of().
  bool writes_unknown_file = false;
  // Of those, the animations that statements which are certain to run record, and add frames to.
  std::set<std::filesystem::path> recorded;
  std::set<std::filesystem::path> extended;
};

}  // namespace cnum
