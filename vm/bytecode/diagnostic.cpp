#include "vm/bytecode/diagnostic.h"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>

namespace cnum {
namespace {

// A message stays short whatever the script holds. Widths are in characters.
constexpr std::size_t kWidestLine = 160;
constexpr std::size_t kWidestCause = 1000;
constexpr std::size_t kCallsAtEachEnd = 5;

// With nothing that would upset a terminal.
std::u32string printable(std::string_view bytes) {
  // Padded, because the library throws on a character that is cut off by the end of the text.
  std::u32string text = utf8::utf8to32(utf8::replace_invalid(std::string(bytes) + "    "));
  text.erase(text.find_last_not_of(U" \r") + 1);
  std::ranges::replace_if(
      text, [](char32_t c) { return c < ' ' ? c != '\t' : c >= 0x7F && c < 0xA0; }, U'\uFFFD');
  return text;
}

std::string shortened(std::string_view cause) {
  std::u32string text = printable(cause);
  if (text.size() > kWidestCause) text.replace(kWidestCause / 2, text.size() - kWidestCause, U" ... ");
  return utf8::utf32to8(text);
}

std::string_view line_of(std::string_view text, int line) {
  for (; line > 1; --line) text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return text.substr(0, text.find('\n'));
}

std::string excerpt(const SourceFile& file, const Location& location) {
  std::u32string line = printable(line_of(file.text, location.line));
  if (line.empty()) return {};
  std::size_t caret = std::min<std::size_t>(location.column - 1, line.size());
  if (line.size() > kWidestLine && caret > kWidestLine / 2) {
    line.replace(0, caret - kWidestLine / 2, U"...");
    caret = kWidestLine / 2 + 3;
  }
  if (line.size() > kWidestLine) line.replace(kWidestLine, line.size(), U"...");
  std::string indent;
  for (const char32_t character : line.substr(0, caret)) indent += character == '\t' ? '\t' : ' ';
  return fmt::format("\n    {}\n    {}^", utf8::utf32to8(line), indent);
}

std::string message(std::string_view severity, const std::vector<SourceFile>& files, const Location& location,
                    std::string_view cause, const std::vector<Location>& calls) {
  const auto place = [&](const Location& at) {
    return fmt::format("{}:{}:{}", files[at.file].name, at.line, at.column);
  };
  std::string text =
      fmt::format("{}: {}: {}{}", place(location), severity, shortened(cause), excerpt(files[location.file], location));
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (i == kCallsAtEachEnd && calls.size() > 2 * kCallsAtEachEnd + 1) {
      text += fmt::format("\n... and {} more calls ...", calls.size() - 2 * kCallsAtEachEnd);
      i = calls.size() - kCallsAtEachEnd;
    }
    text += fmt::format("\n{}: note: called from here", place(calls[i]));
  }
  for (auto at = files[(calls.empty() ? location : calls.back()).file].included_at; at;
       at = files[at->file].included_at) {
    text += fmt::format("\n{}: note: included from here", place(*at));
  }
  return text;
}

}  // namespace

ScriptError::ScriptError(const std::vector<SourceFile>& files, const Location& location, std::string_view cause,
                         const std::vector<Location>& calls)
    : Error(message("error", files, location, cause, calls)) {
  line = location.line;
  column = location.column;
}

std::string warning_text(const std::vector<SourceFile>& files, const Location& location, std::string_view cause,
                         const std::vector<Location>& calls) {
  return message("warning", files, location, cause, calls);
}

}  // namespace cnum
