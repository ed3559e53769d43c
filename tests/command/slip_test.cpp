// The warning for a register that looks misspelt.
#include <doctest/doctest.h>

#include "tests/support/command_run.h"

namespace cnum::test {

TEST_CASE("a misspelt register gets one warning, at its first write, and the run goes on") {
  const std::string script = "total = 1\nrepeat 3\n  totl = total + 1\nend\ntotl = 0\nPRINT total";
  const Outcome outcome = cnum({"-e", script});
  CHECK(outcome.status == 0);
  CHECK(outcome.out == "1\n");
  CHECK(outcome.errors.starts_with(
      "<command line>:3:3: warning: 'totl' is written but never read; did you mean 'total'?\n"));
  CHECK(outcome.errors.find("warning") == outcome.errors.rfind("warning"));
  const Outcome checked = cnum({"--check", "-e", script});
  CHECK(checked.status == 0);
  CHECK(checked.errors == outcome.errors);
}

TEST_CASE("each kind of slip is found, wherever a register is written") {
  for (const char* script :
       {"total = 1\ntotals = total", "total = 1\ntotel = total", "total = 1\ntotla = total", "total = 1\nTotal = total",
        "total = 1\nADD total 1 otal", "proc f total\ntotl = 1\nend", "proc f\ntotal = 1\ntotl = total\nend",
        "proc f a b\ng a b\nend\nproc g a b\nb = a\nend\ntotal = 1\nf total totl",
        "param total = 1\nproc f\nPRINT total\nend\ntotl = 2", "dynamics d x\ntotal = x\ntotl = x\nx' = total\nend"}) {
    INFO(std::string(script));
    CHECK(cnum({"--check", "-e", script}).errors.find("never read; did you mean 'total'?") != std::string::npos);
  }
}

TEST_CASE("a register that is read anywhere, or is no slip, gets none") {
  for (const char* rest :
       {"totl = 1\nPRINT \"{totl}\"", "totl = 1\ndef g z=(totl)", "totl = 1\ndef g { y = totl * x }",
        "totl = 1\nproc f a\ng a\nend\nproc g a\nPRINT a\nend\nf totl", "param totl = 1\nproc f\nPRINT totl\nend",
        "param totl = 1\ndynamics d x\nx' = totl\nend", "proc f totl total\ntotl = total\nend", "proc f\ntotl = 1\nend",
        "total2 = 1", "out1 = 1\nout2 = out1", "sum1 = 1\nsun = sum1", "tot = 1", "ttoalx = 1", "latot = 1"}) {
    const Outcome outcome = cnum({"--check", "-e", "total = 1\nPRINT total", "-e", rest});
    INFO(std::string(rest));
    CHECK(outcome.errors == "");
  }
}

TEST_CASE("no example or library file gets one") {
  const Workplace workplace;
  for (const char* folder : {"cdo-scripts", "stdlib"}) {
    for (const std::string& script : scripts_under(folder))
      CHECK(cnum({"--check", (source_root() / script).string()}).errors == "");
  }
}

}  // namespace cnum::test
