#include "tools/bench/equations.h"

#include <fmt/format.h>

#include "tools/bench/plain.h"

namespace cnum::bench {
namespace {

constexpr std::string_view kGrayScott = R"(dynamics react x v boundary=periodic dt=1
  x' = 0.16 * stencil([0 1 0; 1 -4 1; 0 1 0], x) - x * v * v + 0.035 * (1 - x)
  v' = 0.08 * stencil([0 1 0; 1 -4 1; 0 1 0], v) + x * v * v - 0.095 * v
end
v = 0.25 + 0.05 * x
x = 0.5 + 0.1 * x
react x v $1)";

constexpr std::string_view kOscillators = R"(dynamics couple x boundary=periodic dt=1
  x' = 0.1 * stencil([0 1 0; 1 0 1; 0 1 0], sin(x[] - x))
end
x = 3 * x
couple x $1)";

constexpr std::string_view kLeapfrog = R"(before = x
repeat $1
  after = 2 * x - before + 0.2 * stencil([0 1 0; 1 -4 1; 0 1 0], x) boundary=periodic
  before = x
  x = after
end)";

constexpr std::string_view kLife = R"(x = x > 0
repeat $1
  around = stencil([1 1 1; 1 0 1; 1 1 1], x) boundary=periodic
  x = around == 3 or (x and around == 2)
end)";

constexpr std::string_view kLenia = R"(NEW ring (2 * radius + 1) (2 * radius + 1)
ring = sqrt((row() - radius) ^ 2 + (col() - radius) ^ 2) / radius
ring = ring < 1 ? exp(-((ring - 0.5) / 0.15) ^ 2 / 2) : 0
ring = ring / sum(ring)
x = 0.15 + 0.15 * x
repeat $1
  x = clamp(x + 0.1 * (2 * exp(-((stencil(ring, x) - 0.15) / 0.05) ^ 2 / 2) - 1), 0, 1) boundary=periodic
end)";

Equation on_noise(std::string_view name, Index side, std::string_view body, Index steps,
                  std::function<double(Index, Index)> plain, Index plain_steps) {
  return {fmt::format("{}, {}²", name, side),
          side,
          fmt::format("RANDOM x {0} {0}\n{1}\nPRINT sum(x)", side, body),
          steps,
          std::move(plain),
          plain_steps};
}

Equation lenia(Index radius, Index plain_steps) {
  return on_noise(
      fmt::format("Lenia of radius {}", radius), 512, fmt::format("radius = {}\n{}", radius, kLenia), 200,
      [=](Index side, Index steps) { return plain::lenia(radius, side, steps); }, plain_steps);
}

}  // namespace

std::vector<Equation> equations() {
  constexpr Index kRounds = 4'000'000;
  return {on_noise("Gray-Scott", 2048, kGrayScott, 96, plain::gray_scott, 48),
          on_noise("Gray-Scott", 256, kGrayScott, 5000, plain::gray_scott, 5000),
          on_noise("A sine of each neighbour", 1024, kOscillators, 96, plain::oscillators, 96),
          on_noise("Leapfrog waves", 2048, kLeapfrog, 160, plain::leapfrog, 100),
          on_noise("Life", 2048, kLife, 320, plain::life, 320),
          lenia(13, 20),
          lenia(52, 2),
          {"Arithmetic on numbers", 1, "total = 0\nrepeat $1 as i\n  total = total + i * 2 % 7\nend\nPRINT total",
           kRounds, [](Index, Index rounds) { return plain::arithmetic(rounds); }, kRounds}};
}

}  // namespace cnum::bench
