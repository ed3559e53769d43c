#pragma once

#include "backends/cpu/kernels.h"
#include "backends/cpu/workers.h"

namespace cnum::cpu {

// What a back end computes with: the kernels for this processor, and its threads.
class Context {
 public:
  Context(int threads, bool may_generate_code) : workers_(threads) {
    choose_cell_kernels(tables_);
    choose_sum_kernels(tables_);
    choose_reduce_kernels(tables_);
    std::apply([&](auto&... kernels) { ((kernels.generates_code &= may_generate_code), ...); }, tables_);
  }

  template <class Cell>
  const Kernels<Cell>& kernels() const {
    return std::get<Kernels<Cell>>(tables_);
  }
  Workers& workers() { return workers_; }

 private:
  KernelTables tables_;
  Workers workers_;
};

}  // namespace cnum::cpu
