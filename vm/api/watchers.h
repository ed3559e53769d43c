#pragma once

#include <cnum/cnum.h>

#include <chrono>

#include "vm/instructions/observer.h"

namespace cnum {

// Passes what a run shows to any number of watchers, each at its own pace.
class Watchers final : public Observer {
 public:
  void add(std::shared_ptr<Watcher> watcher) { all_.push_back({std::move(watcher)}); }
  bool empty() const { return all_.empty(); }

  void on_run();
  void on_pulse();

  bool wants_images() const override;
  void on_statement(std::string_view name, std::string_view file, int line) override;
  std::int64_t on_moment(const Moment& moment) override;
  void on_remark(std::string_view text) override;
  void on_round(std::int64_t done, std::int64_t rounds, double loss) override;
  void on_show(std::string_view title, const std::function<ArrayPtr()>& image) override;

  void on_plot(const Plotted& plot) override;
  void on_film(const std::string& file) override;

 private:
  struct Member {
    std::shared_ptr<Watcher> watcher;
    std::int64_t due = 0;  // A step of the network under way.
  };

  std::vector<Member> all_;
  std::chrono::steady_clock::time_point next_pulse_;
};

}  // namespace cnum
