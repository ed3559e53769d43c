#include "backends/sim/programs/associative.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "backends/sim/programs/lines.h"
#include "backends/sim/tiles.h"

namespace cnum::sim {
namespace {

using minivm::Opcode;

Stack tags_of(Processor& pe, const Tiles& tiles, const ArrayPtr& array) {
  const Stack words = pe.place(tiles.blocks(), pe.word_bits(), tiles.from(0), pe.cells_of(array));
  pe.page(words, Act::fetch);
  return for_blocks(pe, tiles.blocks(), 1, Home::local, [&](Index i) {
    return pe.each(Act::threshold, {}, [&](Index at) { return words[i].words[at] > 0; });
  });
}

Block equal_to(Processor& pe, const Block& block, double value) {
  return {pe.each(Act::match, {block.bits}, [&](Index at) { return block.words[at] == value; }).words, 1};
}

// Each PE knows the place of its cells in the image.
Stack addresses_of(Processor& pe, const Tiles& tiles) {
  return pe.place(
      tiles.blocks(), bits_for(tiles.cells),
      [&](Index block, Index row, Index col) { return tiles.cell(block, row, col); }, Home::passing);
}

// The controller takes the tagged cells out one by one, in reading order.
void for_tagged(Processor& pe, const Tiles& tiles, const Stack& tags, Index tagged,
                const std::function<void(Index cell, Index block, const Block& tag)>& visit) {
  const Stack addresses = addresses_of(pe, tiles);
  const auto take_first = [&](Index block) {
    const Block tag = pe.first(tags[block]);
    pe.put(tags[block], tag, 0);
    visit(static_cast<Index>(pe.read(addresses[block], tag)), block, tag);
  };
  if (!pe.executes()) {
    pe.charge(Act::any, {}, tiles.blocks() + tagged);
    return pe.repeat(tagged, [&](Index) { take_first(0); });
  }
  for (Index block = 0; block < tiles.blocks(); ++block) {
    while (pe.any(tags[block])) take_first(block);
  }
}

// Each true cell takes the least of its own label and its neighbours'. Tells whether none changed.
bool lower_labels(Processor& pe, const Tiles& tiles, const Stack& tags, const Stack& labels, bool diagonal) {
  const Boundary none{Boundary::Kind::fixed, HUGE_VAL};
  const auto least_along = [&](const Stack& own, const Stack& others, Axis axis) {
    const Stack before = shifted(pe, tiles, others, axis, -1, none);
    const Stack after = shifted(pe, tiles, others, axis, 1, none);
    return for_blocks(pe, tiles.blocks(), labels.bits(), Home::passing, [&](Index i) {
      Block least = pe.copy(own[i]);
      pe.fold(Reduction::min, least, before[i]);
      pe.fold(Reduction::min, least, after[i]);
      return least;
    });
  };
  const Stack in_rows = least_along(labels, labels, Axis::across);
  const Stack least = least_along(in_rows, diagonal ? in_rows : labels, Axis::down);
  Block changes = pe.constant(0, 1);
  pe.repeat(tiles.blocks(), [&](Index i) {
    const Block lower = pe.compute(Opcode::logical_and, tags[i], pe.compute(Opcode::less, least[i], labels[i]));
    pe.put(labels[i], lower, least[i]);
    changes = pe.compute(Opcode::logical_or, changes, lower);
  });
  pe.page(labels, Act::fetch);
  pe.page(labels, Act::stow);
  return !pe.any(changes);
}

}  // namespace

Cells run(Processor& pe, const Matching& operation) {
  const Tiles tiles = Tiles::of_cells(pe, operation.input->shape().cells());
  Cells cells = pe.cells_of(operation.input);
  const Stack words = pe.place(tiles.blocks(), pe.word_bits(), tiles.from(0), cells);
  const Stack tags = for_blocks(pe, tiles.blocks(), 1, Home::local, [&](Index i) {
    return pe.each(Act::match, {std::max(1, std::popcount(operation.cares))}, [&](Index at) {
      const auto low_bits = static_cast<std::int64_t>(std::fmod(words[i].words[at], 0x1p53));
      return (static_cast<std::uint64_t>(low_bits) & operation.cares) == operation.ones;
    });
  });
  pe.page(words, Act::fetch);
  pe.collect(tags, tiles.from(0), cells);
  return cells;
}

Cells run(Processor& pe, const FirstTrue& operation) {
  const Tiles tiles = Tiles::of_cells(pe, operation.input->shape().cells());
  const Stack tags = tags_of(pe, tiles, operation.input);
  bool found = false;
  pe.repeat(tiles.blocks(), [&](Index i) {
    tags[i] = pe.first(pe.compute(Opcode::logical_and, tags[i], pe.each(1, [&](Index) { return !found; })));
    found |= pe.any(tags[i]);
  });
  Cells result = pe.room_for(tiles.cells);
  pe.collect(tags, tiles.from(0), result);
  return result;
}

// The host sorts the list.
Cells run(Processor& pe, const Selection& operation, Index tagged) {
  const Index width = operation.tags->shape().width;
  const Tiles tiles = Tiles::of_cells(pe, operation.tags->shape().cells());
  const Stack values = pe.place(tiles.blocks(), pe.word_bits(), tiles.from(0), pe.cells_of(operation.values));
  std::vector<std::pair<Index, double>> list;
  for_tagged(pe, tiles, tags_of(pe, tiles, operation.tags), tagged,
             [&](Index cell, Index block, const Block& tag) { list.emplace_back(cell, pe.read(values[block], tag)); });
  if (operation.top) {
    pe.charge(&Account::host, static_cast<double>(tagged * bits_for(tagged)) * pe.machine().specification().host_price);
    std::ranges::stable_sort(list, outranks, &std::pair<Index, double>::second);
    list.resize(std::min(std::ssize(list), *operation.top));
  }
  Cells table;
  for (const auto& [cell, value] : list) {
    const Index row = cell / width;
    table.insert(table.end(), {static_cast<double>(row), static_cast<double>(cell % width), value});
  }
  return table;
}

// Each PE has one angle and some of its distances, and the controller tells all of them of each true cell. With one
// PE, a vote goes straight to its bin.
Cells run(Processor& pe, const Voting& operation, Index tagged) {
  const Shape& shape = operation.input->shape();
  const Index distances = operation.shape().width;
  const Tiles tiles = Tiles::of_cells(pe, shape.cells());
  std::vector<Index> voters;
  for_tagged(pe, tiles, tags_of(pe, tiles, operation.input), tagged,
             [&](Index cell, Index, const Block&) { voters.push_back(cell); });

  const Index pes = pe.use(pe.machine().grid_for(1, operation.shape().cells())).pes();
  const Index groups = std::max<Index>(1, pes / Voting::kAngles);
  const Index rounds = divide_up(Voting::kAngles * groups, pes);
  const Index bins = divide_up(distances, groups);  // Of a PE, in each round.
  const int distance_bits = bits_for(distances);
  const Stack votes = pe.stack(rounds * bins, distance_bits);
  const auto angle_of = [&](Index round, Index at) { return (round * pes + at) / groups; };
  pe.repeat(tagged * rounds, [&](Index i) {
    const Index round = i % rounds;
    const Index cell = pe.executes() ? voters[i / rounds] : 0;
    const Index row = cell / shape.width;
    pe.charge(Act::multiply, {2 * distance_bits, distance_bits}, 2);
    const Block own_bin = pe.each(Act::add, {distance_bits}, [&](Index at) {
      const Voting::Normal& normal = Voting::normals()[angle_of(round, at) % Voting::kAngles];
      return normal.distance(static_cast<double>(row), static_cast<double>(cell % shape.width)) + distances / 2 -
             at % groups * bins;
    });
    if (pe.is_sequential()) {
      Block& bin = votes[pe.executes() ? round * bins + static_cast<Index>(own_bin.words[0]) : 0];
      bin = pe.each(Act::increment, {bin.bits}, [&](Index) { return bin.words[0] + 1; });
      return;
    }
    pe.repeat(bins, [&](Index k) {
      Block& bin = votes[round * bins + k];
      const Block hit = equal_to(pe, own_bin, static_cast<double>(k));
      bin = pe.each(Act::increment, {bin.bits}, [&](Index at) { return bin.words[at] + hit.words[at]; });
    });
  });
  pe.repeat(tagged, [&](Index) {
    pe.page(votes, Act::fetch);
    pe.page(votes, Act::stow);
  });
  Cells result = pe.room_for(operation.shape().cells());
  pe.collect(
      votes,
      [&](Index block, Index row, Index col) {
        const Index at = row * pe.grid().cols + col;
        const Index angle = angle_of(block / bins, at);
        const Index distance = at % groups * bins + block % bins;
        return angle < Voting::kAngles && distance < distances ? angle * distances + distance : kOutside;
      },
      result);
  return result;
}

// The array folds the cells of one index after another. With one PE, each cell goes straight to its row.
Cells run(Processor& pe, const Scattering& operation) {
  const Tiles tiles = Tiles::of_cells(pe, operation.values->shape().cells());
  const Reduction reduction = operation.reduction;
  const Stack values = pe.place(tiles.blocks(), pe.word_bits(), tiles.from(0), pe.cells_of(operation.values));
  const Stack indices =
      pe.place(tiles.blocks(), bits_for(operation.rows), tiles.from(0), pe.cells_of(operation.indices), -1);
  const int count_bits = bits_for(tiles.cells);
  const int bits = values.bits() + (reduction == Reduction::sum ? count_bits : 0);
  const Index rows = pe.is_sequential() ? operation.rows : 1;
  const Stack totals = pe.stack(rows, bits);
  const Stack counts = pe.stack(rows, count_bits);
  const auto clear = [&](Index row) {
    totals[row] = pe.constant(neutral_of(reduction), bits);
    counts[row] = pe.constant(0, count_bits);
  };
  const auto take = [&](Index row, Index block, const Block& tags) {
    pe.fold(reduction, totals[row], pe.each(values.bits(), [&](Index at) {
      return tags.words[at] > 0 ? values[block].words[at] : neutral_of(reduction);
    }));
    counts[row] =
        pe.each(Act::increment, {count_bits}, [&](Index at) { return counts[row].words[at] + tags.words[at]; });
  };
  if (pe.is_sequential()) {
    pe.repeat(rows, clear);
    pe.repeat(tiles.blocks(), [&](Index i) {
      take(pe.executes() ? static_cast<Index>(indices[i].words[0]) : 0, i, pe.each(1, [](Index) { return 1; }));
    });
  }
  Cells result = pe.room_for(operation.rows);
  pe.repeat(operation.rows, [&](Index row) {
    if (!pe.is_sequential()) {
      clear(0);
      pe.repeat(tiles.blocks(), [&](Index i) { take(0, i, equal_to(pe, indices[i], static_cast<double>(row))); });
      pe.page(values, Act::fetch);
      pe.page(indices, Act::fetch);
    }
    const double folded_value = total(pe, totals[row % rows], reduction);
    const double count = operation.averages           ? total(pe, counts[row % rows], Reduction::sum)
                         : pe.any(counts[row % rows]) ? 1
                                                      : 0;
    if (pe.executes()) result[row] = operation.result(folded_value, count);
  });
  return result;
}

RegionCounts count_regions(const Labelling& operation, const Array& labels) {
  const auto [height, width, channels, filters] = labels.shape();
  Cells unseen = read_cells(labels);
  RegionCounts counts;
  std::vector<Index> front;
  for (Index cell = 0; cell < height * width; ++cell) {
    if (unseen[cell] <= static_cast<double>(counts.regions)) continue;
    ++counts.regions;
    unseen[cell] = 0;
    front.push_back(cell);
  }
  for (Index way = 0; !front.empty(); ++way) {
    counts.longest_way = way;
    counts.tagged += std::ssize(front);
    for (const Index cell : std::exchange(front, {})) {
      for (Index row = std::max<Index>(0, cell / width - 1); row < std::min(height, cell / width + 2); ++row) {
        for (Index col = std::max<Index>(0, cell % width - 1); col < std::min(width, cell % width + 2); ++col) {
          const bool joined = operation.diagonal || row == cell / width || col == cell % width;
          if (joined && std::exchange(unseen[row * width + col], 0) != 0) front.push_back(row * width + col);
        }
      }
    }
  }
  return counts;
}

// Each cell starts with its own address, and the least spreads through its region. Then the regions are numbered one
// by one. A single PE floods each region instead, which is counted but not executed.
Cells run(Processor& pe, const Labelling& operation, const RegionCounts& counts) {
  const Shape& shape = operation.input->shape();
  const Tiles tiles = Tiles::of_image(pe, shape.height, shape.width);
  const int bits = bits_for(shape.cells());
  const Stack tags = tags_of(pe, tiles, operation.input);
  if (pe.is_sequential()) {
    pe.charge(Act::write, {bits}, shape.cells());
    pe.charge(Act::test_zero, {bits}, counts.tagged * (operation.diagonal ? 8 : 4));
    pe.charge(Act::move, {bits}, 2 * counts.tagged);  // Onto the list of waiting cells, and off it.
    return {};
  }
  const Stack addresses = addresses_of(pe, tiles);
  const Stack labels = for_blocks(pe, tiles.blocks(), bits, Home::local, [&](Index i) {
    return pe.compute(Opcode::select, tags[i], addresses[i], pe.constant(HUGE_VAL, bits));
  });
  pe.repeat_until(counts.longest_way + 1, [&] { return lower_labels(pe, tiles, tags, labels, operation.diagonal); });

  const Stack numbers = for_blocks(pe, tiles.blocks(), bits_for(counts.regions), Home::local,
                                   [&](Index) { return pe.constant(0, bits_for(counts.regions)); });
  double number = 0;
  pe.repeat_until(counts.regions + 1, [&] {
    Block least = pe.constant(HUGE_VAL, bits);
    pe.repeat(tiles.blocks(), [&](Index i) { pe.fold(Reduction::min, least, labels[i]); });
    const double label = pe.extreme(Reduction::min, least);
    ++number;
    pe.repeat(tiles.blocks(), [&](Index i) {
      const Block region = equal_to(pe, labels[i], std::isinf(label) ? -1 : label);
      pe.put(numbers[i], region, number);
      pe.put(labels[i], region, HUGE_VAL);
    });
    pe.page(labels, Act::fetch);
    pe.page(labels, Act::stow);
    return std::isinf(label);
  });
  Cells result = pe.room_for(shape.cells());
  pe.collect(numbers, tiles.from(0), result);
  return result;
}

}  // namespace cnum::sim
