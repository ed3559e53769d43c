// A pass as a list of loops, which take one block of words through all gates while it is in the cache.
#pragma once

#include "backends/cpu/bits/bit_kernels.h"
#include "backends/ir/bits/rule.h"

namespace cnum::cpu::bits {

using ir::bits::Pass;
using ir::bits::Rule;

class Schedule {
 public:
  Schedule(const Rule& rule, const Pass& pass, const Layout& layout, const BitKernels& kernels);

  Index block_words() const { return block_words_; }
  Index scratch_words() const { return slots_ * slot_words_; }
  // Gates run on a word of the image, counting the margins of blocks.
  double gates_per_word() const;

  // Computes `length` words from `start` on. Both are whole lines, and the length is at most a block.
  void run(Word* const* planes, Word* scratch, Index start, Index length) const;

 private:
  // A distance from the block's start in a plane, or from the start of the scratch.
  struct Place {
    int plane = -1;
    Index offset = 0;
  };

  struct Instruction {
    BitKernels::Loop loop;
    std::array<Place, 5> places;  // In the order of the loop's arguments.
    Index margin;                 // It runs over so many more words than the block has.
  };

  std::vector<Instruction> instructions_;
  Index block_words_ = 0;
  Index slot_words_ = 0;
  Index slots_ = 0;
};

}  // namespace cnum::cpu::bits
