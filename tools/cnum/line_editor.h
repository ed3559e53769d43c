#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace cnum {

// Reads lines from the terminal, with history and completion. A CtrlC must be in force.
class LineEditor {
 public:
  struct Helpers {
    // The names that could stand for the last word of a line. The editor adds those of files.
    std::function<std::vector<std::string>(const std::string& line)> names_for;
    // Called while no key comes. False if it has nothing to do.
    std::function<bool()> idle;
  };

  struct Line {
    enum class Kind : std::uint8_t { text, cancelled, end };
    Kind kind = Kind::text;
    std::string text;  // With its line end.
  };

  explicit LineEditor(Helpers helpers);
  ~LineEditor();

  Line read(std::string prompt);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace cnum
