// What a kernel sees of the emulator. kernels/platform.h and jit/text/prelude.cuh have the GPU's counterparts.
#pragma once

// A generated kernel's file has no name that would last.
#ifndef CNUM_SITE_FILE
#define CNUM_SITE_FILE __builtin_FILE()
#endif

namespace cnum::cuda {

// The kernels are compiled as one unit, so each file's name has one address.
struct BarrierSite {
  const char* file = nullptr;
  int line = 0;

  bool operator==(const BarrierSite&) const = default;
};

class EmulatedBlock {
 public:
  virtual ~EmulatedBlock() = default;

  // Returns when all threads have come, and tells whether all voted true.
  virtual bool wait(int thread, const BarrierSite& site, bool vote) = 0;
  // Returns when the whole warp has come, with the value of the thread so many places on.
  virtual unsigned long long shuffle(int thread, unsigned long long value, int places) = 0;
  virtual void await_other_blocks(int thread) = 0;

  int number = 0;
  int blocks = 1;
  int threads = 1;
  void* shared = nullptr;
};

class EmulatedThread {
 public:
  EmulatedThread(EmulatedBlock& block, int index) : block_(block), index_(index) {}

  int index() const { return index_; }
  int threads() const { return block_.threads; }
  int block() const { return block_.number; }
  int fresh_index() const { return index(); }
  int fresh_block() const { return block(); }
  int blocks() const { return block_.blocks; }
  void* shared() const { return block_.shared; }
  void barrier(const char* file = CNUM_SITE_FILE, int line = __builtin_LINE()) const { all(true, file, line); }
  bool all(bool vote, const char* file = CNUM_SITE_FILE, int line = __builtin_LINE()) const {
    return block_.wait(index_, {file, line}, vote);
  }
  template <class Value>
  Value shuffle(Value value, int places) const {
    unsigned long long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    bits = block_.shuffle(index_, bits, places);
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
  }
  void await_other_blocks() const { block_.await_other_blocks(index_); }

 private:
  EmulatedBlock& block_;
  int index_;
};

}  // namespace cnum::cuda
