#include "tools/cnum/line_editor.h"

#include <fcntl.h>
#include <histedit.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cstdlib>
#include <cwchar>
#include <filesystem>

#include "tools/cnum/signals.h"

namespace cnum {
namespace {

namespace fs = std::filesystem;

using HistoryPtr = std::unique_ptr<History, decltype(&history_end)>;

HistoryPtr history_in(const std::string& file) {
  constexpr int kHistoryLines = 1000;
  HistoryPtr lines{history_init(), history_end};
  HistEvent event{};
  history(lines.get(), &event, H_SETSIZE, kHistoryLines);
  history(lines.get(), &event, H_SETUNIQUE, 1);
  history(lines.get(), &event, H_LOAD, file.c_str());
  return lines;
}

// To the file as it is now, since other prompts add to it too.
void add_to_file(const std::string& line, const std::string& file) {
  const int lock = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (lock < 0) return;
  flock(lock, LOCK_EX);
  const HistoryPtr lines = history_in(file);
  HistEvent event{};
  history(lines.get(), &event, H_ENTER, line.c_str());
  history(lines.get(), &event, H_SAVE, file.c_str());
  close(lock);
}

// Each continues `start`, and a folder's ends with a slash.
std::vector<std::string> files_starting_with(const std::string& start) {
  const std::string folder = start.substr(0, start.rfind('/') + 1);
  std::vector<std::string> files;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    const std::string name = entry.path().filename();
    const bool is_hidden = name.starts_with('.') && start == folder;
    if ((folder + name).starts_with(start) && !is_hidden)
      files.push_back(folder + name + (entry.is_directory(ignored) ? "/" : ""));
  }
  std::ranges::sort(files);
  return files;
}

bool takes_files(std::string line) {
  std::ranges::transform(line, line.begin(), [](unsigned char letter) { return std::tolower(letter); });
  line.erase(0, line.find_first_not_of(" \t"));
  const auto starts_so = [&](const char* head) { return line.starts_with(head); };
  return line.ends_with("record=") ||
         (!line.ends_with('=') &&
          std::ranges::any_of(std::array{"input ", "output ", "include ", "frames ", "network ", "plot "}, starts_so));
}

}  // namespace

struct LineEditor::State {
  static State& of(EditLine* editor) {
    void* state = nullptr;
    el_get(editor, EL_CLIENTDATA, &state);
    return *static_cast<State*>(state);
  }

  static const char* prompt_of(EditLine* editor) { return of(editor).prompt.c_str(); }

  // Gives 1, or 0 at the end, or -1 for Ctrl-C.
  static int read_character(EditLine* editor, wchar_t* character) {
    State& state = of(editor);
    std::mbstate_t partial{};
    while (true) {
      pollfd input{STDIN_FILENO, POLLIN};
      const bool has_byte = poll(&input, 1, 0) > 0 || (!state.helpers.idle() && poll(&input, 1, 200) > 0);
      state.is_cancelled = SignalHandlers::take();
      if (state.is_cancelled) return -1;
      char byte = 0;
      if (!has_byte) continue;
      if (::read(STDIN_FILENO, &byte, 1) != 1) return 0;
      const std::size_t used = std::mbrtowc(character, &byte, 1, &partial);
      if (used <= 1) return 1;
      if (used == static_cast<std::size_t>(-1)) partial = {};
    }
  }

  static unsigned char complete(EditLine* editor, int /*key*/) {
    const LineInfo& info = *el_line(editor);
    const std::string line(info.buffer, info.cursor);
    if (line.find_first_not_of(" \t") == std::string::npos)
      return el_insertstr(editor, "    ") == 0 ? CC_REFRESH : CC_ERROR;
    const bool is_quoted = std::ranges::count(line, '"') % 2 == 1;
    const std::size_t operand = line.find_last_of(is_quoted ? "\"" : " \t=") + 1;
    std::size_t start = operand;
    std::vector<std::string> choices;
    if (is_quoted || takes_files(line.substr(0, operand))) choices = files_starting_with(line.substr(operand));
    if (!is_quoted && line.find_first_of("./", operand) == std::string::npos && !choices.empty()) {
      std::ranges::copy(of(editor).helpers.names_for(line), std::back_inserter(choices));
    } else if (!is_quoted && choices.empty()) {
      start = line.find_last_of(" \t=()[],+-*/%^<>?:!{") + 1;
      choices = of(editor).helpers.names_for(line);
    }
    return choices.empty() ? CC_ERROR : offer(editor, line.substr(start), choices);
  }

  // Puts what all the choices start with in the place of `typed`, or if that is no more, lists them.
  static unsigned char offer(EditLine* editor, const std::string& typed, const std::vector<std::string>& choices) {
    std::string common = choices.front();
    for (const std::string& choice : choices) common.erase(std::ranges::mismatch(common, choice).in1, common.end());
    if (choices.size() > 1 &&
        (common.size() <= typed.size() || std::mbstowcs(nullptr, common.c_str(), 0) > common.size())) {
      for (const std::string& choice : choices)
        std::printf("%s%s", &choice == choices.data() ? "\n" : "  ", choice.c_str());
      std::printf("\n");
      return CC_REDISPLAY;
    }
    const LineInfo& info = *el_line(editor);
    const bool is_quoted = std::count(info.buffer, info.cursor, '"') % 2 == 1;
    const bool needs_quotes = !is_quoted && common.find(' ') != std::string::npos;
    const bool is_whole = choices.size() == 1 && std::string_view("=(/").find(common.back()) == std::string_view::npos;
    el_deletestr(editor, static_cast<int>(std::mbstowcs(nullptr, typed.c_str(), 0)));
    el_insertstr(editor, ((needs_quotes ? "\"" : "") + common +
                          (!is_whole                   ? ""
                           : is_quoted || needs_quotes ? "\" "
                                                       : " "))
                             .c_str());
    return CC_REFRESH;
  }

  Helpers helpers;
  HistoryPtr lines{nullptr, history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor{nullptr, el_end};
  std::string history_file;
  std::string prompt;
  bool is_cancelled = false;
};

LineEditor::LineEditor(Helpers helpers) : state_(new State{std::move(helpers)}) {
  // Scripts are UTF-8, whatever the locale.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  if (const char* home = std::getenv("HOME")) state_->history_file = fs::path(home) / ".cnum_history";
  state_->lines = history_in(state_->history_file);

  state_->editor.reset(el_init("cnum", stdin, stdout, stderr));
  EditLine* editor = state_->editor.get();
  el_set(editor, EL_CLIENTDATA, state_.get());
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_PROMPT, State::prompt_of);
  el_set(editor, EL_GETCFN, State::read_character);
  el_set(editor, EL_HIST, history, state_->lines.get());
  el_set(editor, EL_ADDFN, "complete", "Completes a name", State::complete);
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor, nullptr);
}

LineEditor::~LineEditor() = default;

LineEditor::Line LineEditor::read(std::string prompt) {
  state_->prompt = std::move(prompt);
  el_resize(state_->editor.get());
  int count = 0;
  const char* text = el_gets(state_->editor.get(), &count);
  if (state_->is_cancelled) return {Line::Kind::cancelled};
  if (text == nullptr) return {Line::Kind::end};
  if (count > 1) {
    const std::string line(text, count - 1);
    HistEvent event{};
    history(state_->lines.get(), &event, H_ENTER, line.c_str());
    add_to_file(line, state_->history_file);
  }
  return {Line::Kind::text, text};
}

}  // namespace cnum
