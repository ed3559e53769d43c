#include "tools/cnum/session.h"

#include <unistd.h>

#include <iostream>

namespace cnum {

Session::Session(const CommandLine& line, std::ostream& out, std::ostream& errors)
    : line_(line),
      errors_(errors),
      is_at_terminal_(&errors == &std::cerr && isatty(STDERR_FILENO) != 0),
      progress_(is_at_terminal_ || line.progress ? std::make_shared<Progress>(errors, is_at_terminal_) : nullptr),
      machine_(options_with_streams(out)) {
  if (line.progress || (progress_ && machine_.ranks() == 1)) machine_.watch(progress_);
  if (line.progress && machine_.rank() != 0) progress_->hush();
  if (machine_.ranks() > 1) {  // Each would stop to look at other times.
    if (line.viz == true && machine_.rank() == 0)
      errors << "cnum: warning: --viz shows nothing on more than one rank\n";
    return;
  }
  if (!line.viz.value_or(is_at_terminal_) || line.check || line.disassemble) return;
  view_ = LiveView::make(line.options, line.viz.has_value());
  if (line.viz && !view_->has_display()) {
    errors << "cnum: warning: --viz shows nothing: " << view_->why_no_display() << '\n';
  } else {
    machine_.watch(view_);
  }
}

void Session::draw_in_terminal(std::ostream& out) {
  if (!view_ || isatty(STDOUT_FILENO) == 0) return;
  terminal_ = std::make_shared<TerminalView>(progress_ ? progress_->erasing_before(out) : out, line_.options, view_);
  machine_.watch(terminal_);
}

Options Session::options_with_streams(std::ostream& out) {
  Options options = line_.options;
  options.out = progress_ ? &progress_->erasing_before(out) : &out;
  options.warnings = progress_ ? &progress_->erasing_before(errors_) : &errors_;
  return options;
}

void Session::run(const std::function<void()>& work) {
  machine_.read_once([&] {  // On the first rank, and so that all learn of a failure.
    if (line_.report_file) check_writable(*line_.report_file);
    return Source();
  });
  {
    const std::shared_ptr<void> when_done(nullptr, [&](void*) {
      if (progress_) progress_->erase();
    });
    work();
    if (terminal_) terminal_->flush();
  }
  if (line_.report_file && machine_.rank() == 0) write_text_file(*line_.report_file, machine_.report());
  errors_ << machine_.cost_table();
}

bool Session::serve_windows() { return view_ && view_->serve(20); }

}  // namespace cnum
