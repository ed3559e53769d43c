// Finds the numbers in an image, and packs it into bit planes or unpacks it.
#pragma once

#include "backends/cuda/kernels/bit_calls.h"
#include "backends/cuda/kernels/tensor.h"

namespace CNUM_KERNELS {

// Tells whether there was room. A slot is filled once and after all before it, so no key is listed twice.
CNUM_DEVICE bool enlist(std::int64_t* list, std::int64_t key) {
  for (int slot = 0; slot < Census::kSlots; ++slot) {
    if (load_fresh(list + slot) == Census::kEmpty && replace_if(list + slot, Census::kEmpty, key)) return true;
    if (load_fresh(list + slot) == key) return true;
  }
  return false;
}

CNUM_DEVICE void run(const Census& call, const Thread& thread) {
  auto* const list = static_cast<std::int64_t*>(thread.shared());
  const int me = thread.index();
  if (me < Census::kSlots) list[me] = Census::kEmpty;
  thread.barrier();
  const Index stride = Index{thread.blocks()} * thread.threads();
  for (Index cell = Index{thread.block()} * thread.threads() + me; cell < call.cells; cell += stride) {
    const auto number = load_cell<double>(call.image, cell);
    if (!enlist(list, std::isnan(number) ? Census::kAnyNaN : ~bits_of(number))) break;
  }
  thread.barrier();
  if (me < Census::kSlots && list[me] != Census::kEmpty) enlist(call.list, list[me]);
}

// Calls work(the word in the first plane, its top cell, its count of cells). Neighbouring threads take neighbouring
// columns, so the image's cells coalesce.
template <class Work>
CNUM_DEVICE void for_own_words(const Coding& call, const Thread& thread, Work work) {
  const Shape& shape = call.shape;
  for_own_cells(plane_words(shape), thread, [&](Index channel) {
    const Index col = take_digit(channel, shape.width);
    const Index word = take_digit(channel, column_words(shape));
    const Index rows = shape.height - word * kCellsPerWord;
    work(call.planes + (channel * shape.width + col) * column_words(shape) + word,
         channel * call.channel_pitch + word * kCellsPerWord * shape.width + col,
         rows < kCellsPerWord ? static_cast<int>(rows) : kCellsPerWord);
  });
}

// A zero whose own sign is not listed gets the code of the other.
CNUM_DEVICE Bits code_of(const Coding& call, double number) {
  int code = 0;
  while (code + 1 < call.count && call.numbers[code] < number) ++code;
  return code + 1 < call.count && bits_of(call.numbers[code + 1]) == bits_of(number) ? code + 1 : code;
}

CNUM_DEVICE void run(const PackBits& call, const Thread& thread) {
  for_own_words(call, thread, [&](Bits* word, Index top, int rows) {
    std::array<Bits, Coding::kMostBits> digits{};
    for (int row = 0; row < rows; ++row) {
      const Bits code = code_of(call, load_cell<double>(call.image, top + row * call.shape.width));
      CNUM_UNROLL
      for (int bit = 0; bit < Coding::kMostBits; ++bit) digits[bit] |= (code >> bit & 1) << row;
    }
    CNUM_UNROLL
    for (int bit = 0; bit < Coding::kMostBits; ++bit) {
      if (bit < call.bits) word[bit * plane_words(call.shape)] = digits[bit];
    }
  });
}

CNUM_DEVICE void run(const UnpackBits& call, const Thread& thread) {
  for_own_words(call, thread, [&](const Bits* word, Index top, int rows) {
    std::array<Bits, Coding::kMostBits> digits{};
    CNUM_UNROLL
    for (int bit = 0; bit < Coding::kMostBits; ++bit) {
      if (bit < call.bits) digits[bit] = word[bit * plane_words(call.shape)];
    }
    for (int row = 0; row < rows; ++row) {
      Bits code = 0;
      CNUM_UNROLL
      for (int bit = 0; bit < Coding::kMostBits; ++bit) code |= (digits[bit] >> row & 1) << bit;
      store_cell(call.image, top + row * call.shape.width, call.numbers[code]);
    }
  });
}

}  // namespace CNUM_KERNELS
