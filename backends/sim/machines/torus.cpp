// The torus's own methods: its products are Tarkov's two ways to distribute a layer.
#include <algorithm>
#include <bit>

#include "backends/sim/machines/machines.h"
#include "backends/sim/programs/products.h"
#include "backends/sim/tiles.h"

namespace cnum::sim {
namespace {

class Torus final : public Machine {
 public:
  using Machine::Machine;

  Cells multiply(Processor& pe, const MatrixVector& product) const override {
    const bool has_butterfly = std::has_single_bit(static_cast<std::uint64_t>(count_));
    const Layout::Map map = pe.layout().map;
    if (map == Layout::Map::cols && !has_butterfly) {
      pe.account.warn("map=cols is not used: its butterfly needs sides that are powers of two");
    }
    const bool may_choose = has_butterfly && count_ > 1 && map != Layout::Map::rows;
    if (may_choose && map == Layout::Map::cols) return by_columns(pe, product);
    return pe.cheapest(may_choose ? 2 : 1, [&](Processor& on, Index way) {
      return way == 0 ? by_rows(on, product) : by_columns(on, product);
    });
  }

  Cells recall(Processor& pe, const HopfieldRecall& recall, Index passes) const override {
    Cells state = Machine::recall(pe, recall, passes);
    pe.account.basis = Basis::extrapolated;  // The paper times the product alone.
    return state;
  }

 private:
  // Computer c has the inputs from c * share on.
  Stack own_inputs(Processor& pe, const MatrixVector& product, std::string_view map, bool is_even) const {
    pe.use({1, count_});
    pe.account.map = map;
    pe.account.basis = is_even && product.depth % count_ == 0 ? Basis::validated : Basis::extrapolated;
    const Index share = divide_up(product.depth, count_);
    return pe.place(share, pe.word_bits(), [&](Index i, Index, Index computer) {
      return computer * share + i < product.depth ? product.vector[computer * share + i] : 0;
    });
  }

  static double weight_of(const MatrixVector& product, Index row, Index k) {
    return row < product.rows && k < product.depth ? product.matrix(row, k) : 0;
  }

  // The computer from which `computer` gets its gathered part number `part`: that many places back along each ring.
  Index origin_of(Index computer, Index part) const {
    Index origin = 0;
    for (Index stride = 1; const Index side : sides_) {
      origin += (computer / stride % side + side - part / stride % side) % side * stride;
      stride *= side;
    }
    return origin;
  }

  // All inputs go round the rings of one dimension after another, and each computer sums its own neurons.
  Cells by_rows(Processor& pe, const MatrixVector& product) const {
    const Stack own = own_inputs(pe, product, "rows", product.rows % count_ == 0);
    const Index share = own.size();
    const Stack inputs = pe.stack((count_ - 1) * share + 1, pe.word_bits());
    const auto input = [&](Index i) -> Block& { return i < share ? own[i] : inputs[i - share]; };
    for (Index held = 1; const Index side : sides_) {
      pe.repeat((side - 1) * held * share, [&](Index i) {
        pe.charge(Act::hop, {.bits = own.bits(), .right = 1});
        input(held * share + i) =
            pe.each(own.bits(), [&](Index computer) { return input(i).words[origin_of(computer, held)]; });
      });
      held *= side;
    }
    const Index neurons = divide_up(product.rows, count_);
    const Stack sums = pe.stack(neurons, pe.word_bits());
    pe.repeat(neurons * count_ * share, [&](Index i) {
      const Index neuron = i / (count_ * share);
      const Index k = i % (count_ * share);
      pe.add(sums[neuron], pe.each(Act::multiply, {own.bits()}, [&](Index computer) {
        return input(k).words[computer] *
               weight_of(product, computer * neurons + neuron, origin_of(computer, k / share) * share + k % share);
      }));
    });
    Cells result = pe.room_for(product.rows);
    pe.collect(
        sums,
        [&](Index i, Index, Index computer) {
          return computer * neurons + i < product.rows ? computer * neurons + i : kOutside;
        },
        result);
    return result;
  }

  // Each computer sums its own inputs for all neurons. In each stage of a butterfly, partners then swap and add half of
  // what they still hold. As in the paper, every edge is charged the mean length.
  Cells by_columns(Processor& pe, const MatrixVector& product) const {
    const bool has_mean = std::ranges::all_of(sides_, [](Index side) { return side >= 4; });
    const Stack own = own_inputs(pe, product, "cols", has_mean && product.rows % count_ == 0);
    const Stack sums = for_blocks(pe, product.rows, own.bits(), Home::local, [&](Index neuron) {
      const auto term = [&](Index i) {
        return pe.each(Act::multiply, {own.bits()}, [&](Index computer) {
          return own[i].words[computer] * weight_of(product, neuron, computer * own.size() + i);
        });
      };
      Block sum = term(0);
      pe.repeat(own.size() - 1, [&](Index i) { pe.add(sum, term(i + 1)); });
      return sum;
    });
    const auto held_after = [&](Index bit) { return divide_up(product.rows, 2 * bit); };
    for (Index bit = 1, held = product.rows; bit < count_; held = held_after(bit), bit *= 2) {
      const Index half = held_after(bit);
      pe.repeat(half, [&](Index i) {
        pe.charge_often(Act::hop, {.bits = own.bits(), .right = 1}, mean_dilation(sides_));
        sums[i] = pe.each(Act::add, {own.bits()}, [&](Index computer) {
          const Index kept = (computer & bit) != 0 ? half + i : i;
          return kept < held ? sums[kept].words[computer] + sums[kept].words[computer ^ bit] : 0;
        });
      });
    }
    Cells result = pe.room_for(product.rows);
    pe.collect(
        sums,
        [&](Index i, Index, Index computer) {
          Index neuron = i;
          for (Index bit = count_ / 2; bit > 0; bit /= 2) {
            if (neuron >= held_after(bit)) return kOutside;
            if ((computer & bit) != 0) neuron += held_after(bit);
          }
          return neuron < product.rows ? neuron : kOutside;
        },
        result);
    return result;
  }

  std::vector<Index> sides_ = specification().sides;
  Index count_ = specification().pes();
};

}  // namespace

// A ring of 2^e has edges of 1, 2, 4, ... 2^(e - 2) hops, and one more of the longest.
double mean_dilation(std::span<const Index> sides) {
  Index hops = 0;
  for (const Index side : sides) hops += side == 2 ? 1 : 3 * side / 4 - 1;
  return static_cast<double>(hops) / std::countr_zero(static_cast<std::uint64_t>(pes_in(sides)));
}

std::unique_ptr<Machine> with_torus_methods(Specification specification) {
  return std::make_unique<Torus>(std::move(specification));
}

}  // namespace cnum::sim
