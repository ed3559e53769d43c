// MiniVM inside a kernel. All threads follow the same instructions, each over its own few cells. Values wait in slots
// of shared memory, as many as the program needs, because registers cannot be indexed at run time.
#pragma once

#include "backends/cuda/kernels/calls.h"
#include "backends/cuda/kernels/cells.h"
#include "backends/cuda/kernels/fold.h"

namespace CNUM_KERNELS {

// CUDA's pow may be two units off in the last place, and MiniVM promises that small whole results are exact.
CNUM_DEVICE double power(double base, double exponent) {
  const double result = minivm::apply(minivm::Opcode::power, base, exponent);
  const double whole = std::rint(result);
  return std::abs(result - whole) <= std::abs(whole) * 0x1p-51 ? whole : result;
}

template <class Real>
class Interpreter {
 public:
  CNUM_DEVICE Interpreter(const Interpret& call, const Thread& thread)
      : call_(call), partial_(neutral_of(call.reduction)) {
    const Index block_start = Index{thread.block()} * call.slots * Interpret::kThreads;
    slots_ = call.scratch != nullptr ? static_cast<Pack<Real>*>(call.scratch) + block_start
                                     : static_cast<Pack<Real>*>(thread.shared());
    slots_ += thread.index();
  }

  CNUM_DEVICE double partial() const { return partial_; }

  CNUM_DEVICE void execute(const Instruction& instruction, const Cells& cells) {
    using Kind = Instruction::Kind;
    switch (instruction.kind) {
      case Kind::constant:
        return put(instruction, [&](int) { return instruction.value.as<Real>(); });
      case Kind::row:
        return put(instruction, [&](int k) { return static_cast<Real>(cells.row[k]); });
      case Kind::col:
        return put(instruction, [&](int k) { return static_cast<Real>(cells.col[k]); });
      case Kind::gather:
        return load(instruction, cells);
      case Kind::function:
        return compute(instruction);
      case Kind::product_plus:
      case Kind::product_minus:
      case Kind::minus_product:
        return multiply_add(instruction);
      case Kind::store:
        return store(slot(instruction.slot), call_.planes[instruction.operands[0]], cells);
      case Kind::fold:
        return fold(slot(instruction.slot), cells);
    }
  }

 private:
  CNUM_DEVICE Pack<Real>& slot(int number) const { return slots_[Index{number} * Interpret::kThreads]; }

  template <class Value>
  CNUM_DEVICE void put(const Instruction& instruction, Value value) const {
    Pack<Real> result;
    CNUM_UNROLL
    for (int k = 0; k < kCells; ++k) result.at[k] = value(k);
    slot(instruction.slot) = result;
  }

  CNUM_DEVICE void load(const Instruction& instruction, const Cells& cells) const {
    const auto [number, first, last] = instruction.operands;
    const Plane& plane = call_.planes[number];
    Pack<Real> sum;
    CNUM_UNROLL
    for (int k = 0; k < kCells; ++k) sum.at[k] = instruction.value.as<Real>();
    if (instruction.start >= 0) sum = slot(instruction.start);
    if (plane.precision == Precision::f32) {
      gather<float>(call_.image, plane, call_.weights, first, last, cells, sum);
    } else {
      gather<double>(call_.image, plane, call_.weights, first, last, cells, sum);
    }
    slot(instruction.slot) = sum;
  }

  CNUM_DEVICE void multiply_add(const Instruction& instruction) const {
    const Pack<Real> a = slot(instruction.operands[0]);
    const Pack<Real> b = slot(instruction.operands[1]);
    const Pack<Real> c = slot(instruction.operands[2]);
    const bool negates_a = instruction.kind == Instruction::Kind::minus_product;
    const bool negates_c = instruction.kind == Instruction::Kind::product_minus;
    put(instruction,
        [&](int k) { return std::fma(negates_a ? -a.at[k] : a.at[k], b.at[k], negates_c ? -c.at[k] : c.at[k]); });
  }

  template <minivm::Opcode kOpcode, int kOperands>
  CNUM_DEVICE void apply(const Instruction& instruction) const {
    const Pack<Real> a = slot(instruction.operands[0]);
    const Pack<Real> b = kOperands > 1 ? slot(instruction.operands[1]) : a;
    const Pack<Real> c = kOperands > 2 ? slot(instruction.operands[2]) : a;
    put(instruction, [&](int k) {
      return kOpcode == minivm::Opcode::power ? static_cast<Real>(power(a.at[k], b.at[k]))
                                              : minivm::apply(kOpcode, a.at[k], b.at[k], c.at[k]);
    });
  }

  CNUM_DEVICE void compute(const Instruction& instruction) const {
    switch (instruction.opcode) {
#define CNUM_CASE(opcode, spelling, operands, truth, formula, ...) \
  case minivm::Opcode::opcode:                                     \
    return apply<minivm::Opcode::opcode, operands>(instruction);
      CNUM_CELL_FUNCTIONS(CNUM_CASE)
#undef CNUM_CASE
      default:
        return;
    }
  }

  CNUM_DEVICE void store(const Pack<Real>& values, const Plane& plane, const Cells& cells) const {
    Real* channel = static_cast<Real*>(plane.origin) + cells.channel * plane.channel_pitch;
    const StatusRequest& status = call_.status;
    CNUM_UNROLL
    for (int k = 0; k < kCells; ++k) {
      if (!cells.real[k]) continue;
      channel[cells.row[k] * plane.pitch + cells.col[k]] = values.at[k];
      if (status.finite && !std::isfinite(values.at[k])) status.flags->diverged = status.epoch;
    }
  }

  CNUM_DEVICE void fold(const Pack<Real>& values, const Cells& cells) {
    CNUM_UNROLL
    for (int k = 0; k < kCells; ++k) {
      if (cells.real[k]) partial_ = folded(call_.reduction, partial_, values.at[k]);
    }
  }

  const Interpret& call_;
  Pack<Real>* slots_;
  double partial_;
};

template <class Real>
CNUM_DEVICE void run(const Typed<Real, Interpret>& call, const Thread& thread) {
  Interpreter<Real> interpreter(call, thread);
  for (Index tile = thread.block(); tile < call.tiling.count; tile += thread.blocks()) {
    const Cells cells(call.tiling, tile, thread);
    if (!cells.real[0]) continue;
    for (int i = 0; i < call.code.count; ++i) interpreter.execute(call.code[i], cells);
  }
  if (call.partials != nullptr) {
    call.partials[Index{thread.block()} * thread.threads() + thread.index()] = interpreter.partial();
  }
}

}  // namespace CNUM_KERNELS
