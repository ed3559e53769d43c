#include "vm/io/rle.h"

#include <fmt/format.h>

#include <charconv>

#include "backends/base/interrupts.h"
#include "vm/io/bands.h"

namespace cnum::io {
namespace {

constexpr int kStatesALetter = 24;  // A to X; p to y before one add multiples of this.
constexpr int kLastState = 255;

class RleReader {
 public:
  explicit RleReader(std::string_view text) : text_(text) {
    if (text_.starts_with("\xEF\xBB\xBF")) at_ = 3;
    shape_.width = side('x');
    if (peek() == ',') ++at_;
    shape_.height = side('y');
    check_limits(shape_);
    skip_line();  // With the rule.
  }

  Contents read(Precision precision, Backend& backend) {
    const std::shared_ptr<Array> array = backend.allocate(shape_, precision);
    Run run = next_run();
    std::vector<double> cells;
    for_each_band(shape_, [&](const Region& band) {
      check_interrupt();
      cells.assign(band.cells(), 0);
      const Index first = band.row * shape_.width + band.col;
      for (; run.count > 0 && run.first < first + band.cells(); run = next_run()) {
        const Index count = std::min(run.count, first + band.cells() - run.first);
        std::fill_n(&cells[run.first - first], count, run.state);
        run.first += count;
        if ((run.count -= count) > 0) break;
      }
      write_cells(*array, band, cells);
    });
    return {array, !has_states_};
  }

 private:
  // Of live cells, in reading order.
  struct Run {
    Index first = 0;
    Index count = 0;
    int state = 0;
  };

  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(fmt::format("line {}: {}", std::ranges::count(text_.substr(0, at_), '\n') + 1, cause));
  }

  void skip_line() { at_ = std::min(text_.find_first_of("\r\n", at_), text_.size()); }

  // The next character that is no space or comment, or 0 at the end.
  char peek() {
    for (; (at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size())) < text_.size(); skip_line()) {
      if (text_[at_] != '#') return text_[at_];
    }
    return 0;
  }

  // A line may break even within it.
  std::optional<Index> count() {
    std::optional<Index> number;
    for (; peek() >= '0' && peek() <= '9'; ++at_) {
      number = 10 * number.value_or(0) + text_[at_] - '0';
      if (*number > kMaxSide) fail(fmt::format("a count or a size is past the limit of {}", kMaxSide));
    }
    return number;
  }

  Index side(char name) {
    const auto takes = [&](char wanted) {
      return std::tolower(static_cast<unsigned char>(peek())) == wanted && ++at_ > 0;
    };
    const bool is_named = takes(name) && takes('=') && peek() >= '0' && peek() <= '9';
    if (!is_named) fail("expected the header, as in: x = 3, y = 3, rule = B3/S23");
    Index size = 0;
    const auto [end, error] = std::from_chars(&text_[at_], text_.end(), size);
    if (error != std::errc() || size < 1 || size > kMaxSide)
      fail(fmt::format("{} must be from 1 to {}", name, kMaxSide));
    at_ = end - text_.begin();
    return size;
  }

  int state_of(char tag) {
    if (tag == 'b' || tag == 'o') return tag == 'o' ? 1 : 0;
    has_states_ = true;
    if (tag == '.') return 0;
    const bool is_prefix = tag >= 'p' && tag <= 'y' && peek() >= 'A' && peek() <= 'X';
    const int state = (is_prefix ? (tag - 'p' + 1) * kStatesALetter + text_[at_++] : tag) - 'A' + 1;
    if ((is_prefix || (tag >= 'A' && tag <= 'X')) && state <= kLastState) return state;
    fail(fmt::format("expected b, o, $, ! or a state from A to yO, but found {}",
                     tag > ' ' && tag <= '~' ? fmt::format("'{}'", tag)
                                             : fmt::format("the byte {}", static_cast<unsigned char>(tag))));
  }

  // With a count of 0 after the last.
  Run next_run() {
    while (true) {
      const Index times = count().value_or(1);
      if (at_ == text_.size()) fail("the pattern does not end with !, so the file may be cut short");
      const char tag = text_[at_++];
      if (tag == '!') return {};
      if (tag == '$') {
        row_ += times;
        col_ = 0;
        continue;
      }
      const int state = state_of(tag);
      col_ += times;
      if (state == 0 || times == 0) continue;
      if (row_ >= shape_.height || col_ > shape_.width)
        fail(fmt::format("a live cell lies outside the header's x = {}, y = {}", shape_.width, shape_.height));
      return {row_ * shape_.width + col_ - times, times, state};
    }
  }

  std::string_view text_;
  std::size_t at_ = 0;
  Shape shape_;
  Index row_ = 0;
  Index col_ = 0;
  bool has_states_ = false;
};

class RleWriter {
 public:
  RleWriter(OutputFile& file, bool has_states) : file_(file), has_states_(has_states) {}

  void add(int state) {
    if (state != state_) end_run();
    state_ = state;
    ++count_;
  }

  // Dead cells at the end of a row, and dead rows at the end, are left out.
  void end_row() {
    if (state_ == 0) count_ = 0;
    end_run();
    ++rows_;
  }

  void finish() {
    put(1, "!");
    file_.write(text_ + "\n");
  }

 private:
  void end_run() {
    if (count_ == 0) return;
    if (rows_ > 0) put(std::exchange(rows_, 0), "$");
    std::string tag(1, !has_states_  ? "bo"[state_]
                       : state_ == 0 ? '.'
                                     : static_cast<char>('A' + (state_ - 1) % kStatesALetter));
    if (state_ > kStatesALetter) tag.insert(0, 1, static_cast<char>('p' + (state_ - 1) / kStatesALetter - 1));
    put(std::exchange(count_, 0), tag);
  }

  void put(Index count, const std::string& tag) {
    constexpr std::size_t kLongestLine = 70;
    const std::string item = count > 1 ? std::to_string(count) + tag : tag;
    if (text_.size() - line_start_ + item.size() > kLongestLine) {
      text_ += '\n';
      if (std::ssize(text_) > kBandCells) file_.write(std::exchange(text_, {}));
      line_start_ = text_.size();
    }
    text_ += item;
  }

  OutputFile& file_;
  bool has_states_;
  std::string text_;
  std::size_t line_start_ = 0;
  int state_ = 0;
  Index count_ = 0;
  Index rows_ = 0;
};

// Calls visit(state, whether it ends a row) for each cell.
void for_each_state(const Array& array, const auto& visit) {
  for_each_band(array.shape(), [&](const Region& band) {
    check_interrupt();
    for (Index col = band.col; const double cell : read_cells(array, band)) {
      if (!(cell >= -1 && cell <= kLastState) || cell != std::floor(cell))
        throw Error(fmt::format("a pattern is a truth image, or has states from 0 to {}, but a cell is {:g}",
                                kLastState, cell));
      visit(std::max(static_cast<int>(cell), 0), ++col % array.shape().width == 0);
    }
  });
}

}  // namespace

Contents read_rle(std::string_view text, Precision precision, Backend& backend) {
  return RleReader(text).read(precision, backend);
}

void write_rle(OutputFile& file, const Array& array, const std::optional<std::string>& rule) {
  const Shape& shape = array.shape();
  if (shape.channels != 1) throw Error(fmt::format("a pattern has one channel, but the image is {}", to_string(shape)));
  if (rule && (rule->empty() || rule->find_first_of(" \t\r\n") != std::string::npos))
    throw Error("a rule is one word, such as B3/S23");
  bool has_states = false;
  for_each_state(array, [&](int state, bool) { has_states |= state > 1; });
  file.write(fmt::format("x = {}, y = {}{}\n", shape.width, shape.height, rule ? ", rule = " + *rule : ""));
  RleWriter writer(file, has_states);
  for_each_state(array, [&](int state, bool ends_row) {
    writer.add(state);
    if (ends_row) writer.end_row();
  });
  writer.finish();
}

}  // namespace cnum::io
