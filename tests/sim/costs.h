#pragma once

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "tests/support/command_run.h"

namespace cnum::test {

// The report of a script on that machine. It needs a Workplace.
inline nlohmann::json costs_of(const std::string& script, const std::string& machine,
                               std::vector<std::string> words = {}) {
  words.insert(words.end(), {"--machine", machine, "--report", "cost.json", "-e", script});
  const Outcome outcome = cnum(words);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  return nlohmann::json::parse(contents_of("cost.json"));
}

inline nlohmann::json last_cost(const std::string& script, const std::string& machine) {
  return costs_of(script, machine)["statements"].back();
}

}  // namespace cnum::test
