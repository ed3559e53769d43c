// What a kernel sees of the emulator. kernels/platform.h has the GPU's counterpart.
#pragma once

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
  int blocks() const { return block_.blocks; }
  void* shared() const { return block_.shared; }
  void barrier(const char* file = __builtin_FILE(), int line = __builtin_LINE()) const { all(true, file, line); }
  bool all(bool vote, const char* file = __builtin_FILE(), int line = __builtin_LINE()) const {
    return block_.wait(index_, {file, line}, vote);
  }

 private:
  EmulatedBlock& block_;
  int index_;
};

}  // namespace cnum::cuda
