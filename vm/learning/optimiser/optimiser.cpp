#include "vm/learning/optimiser/optimiser.h"

#include <functional>
#include <pagmo/algorithms/cmaes.hpp>
#include <pagmo/population.hpp>
#include <pagmo/problem.hpp>

namespace cnum::learning {
namespace {

// Its box has sides of 1, which pagmo takes for the unit of the spread. Points may leave it.
struct Problem {
  Point fitness(const Point& point) const { return {(*loss)(point)}; }
  std::pair<Point, Point> get_bounds() const { return {Point(size, 0), Point(size, 1)}; }

  std::size_t size = 1;
  const std::function<double(const Point&)>* loss = nullptr;
};

// pagmo's CMA-ES wants one loss at a time. So a copy of it, with the same random numbers, first shows what it will ask.
class Cmaes final : public Optimiser {
 public:
  Cmaes(const Point& start, double spread, unsigned size, unsigned seed)
      : algorithm_(1, kDefault, kDefault, kDefault, kDefault, spread, 0, 0, true, false, seed),
        population_(Problem{start.size(), &loss_}, 0, seed) {
    for (unsigned i = 0; i < size; ++i) population_.push_back(start, {0});
  }

  std::vector<Point> ask() override {
    std::vector<Point> points;
    loss_ = [&](const Point& point) {
      points.push_back(point);
      return 0.0;
    };
    pagmo::cmaes(algorithm_).evolve(population_);
    return points;
  }

  void broadcast(const std::vector<double>& losses) override {
    loss_ = [next = losses.begin()](const Point&) mutable { return *next++; };
    population_ = algorithm_.evolve(population_);
  }

 private:
  static constexpr double kDefault = -1;

  std::function<double(const Point&)> loss_;
  pagmo::cmaes algorithm_;
  pagmo::population population_;
};

}  // namespace
}  // namespace cnum::learning

cnum::learning::Optimiser* cnum_optimiser(const cnum::learning::Point& start, double spread, unsigned size,
                                          unsigned seed) {
  return new cnum::learning::Cmaes(start, spread, size, seed);
}
