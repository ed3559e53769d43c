// All that differs between generated source on a GPU and in the emulator. The source defines its one kernel as
//   CNUM_KERNEL(Arguments, threads a block, blocks a processor) { ... }
// and there has `call`, which is its Arguments, and `thread`. Blocks are whole warps.

using Word = unsigned long long;

#ifdef __CUDACC__

#define CNUM_DEVICE __device__ __forceinline__
#define CNUM_UNROLL _Pragma("unroll")
#define CNUM_NO_UNROLL _Pragma("unroll 1")
#define CNUM_MATHS(function) ::function
#define CNUM_INFINITY __int_as_float(0x7f800000)

extern __shared__ __align__(32) unsigned char shared_memory[];

struct Thread {
  CNUM_DEVICE int index() const { return threadIdx.x; }
  CNUM_DEVICE int block() const { return blockIdx.x; }
  // The same two, read anew, so that what is worked out from them cannot be hoisted and hold registers meanwhile.
  CNUM_DEVICE int fresh_index() const {
    int value;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(value));
    return value;
  }
  CNUM_DEVICE int fresh_block() const {
    int value;
    asm volatile("mov.u32 %0, %%ctaid.x;" : "=r"(value));
    return value;
  }
  CNUM_DEVICE int blocks() const { return gridDim.x; }
  CNUM_DEVICE void* shared() const { return shared_memory; }
  CNUM_DEVICE void barrier() const { __syncthreads(); }
  // A barrier that tells whether all threads of the block vote true.
  CNUM_DEVICE bool all(bool vote) const { return __syncthreads_and(vote) != 0; }
  // The value of the thread so many places on in the warp, or back; this thread's own if there is none.
  template <class Value>
  CNUM_DEVICE Value shuffle(Value value, int places) const {
    return places < 0 ? __shfl_up_sync(~0U, value, -places) : __shfl_down_sync(~0U, value, places);
  }
  CNUM_DEVICE void await_other_blocks() const {}
};

CNUM_DEVICE void atomic_add(Word* place, Word value) { atomicAdd(place, value); }
CNUM_DEVICE void atomic_max(Word* place, Word value) { atomicMax(place, value); }
// The same number, but what is worked out from it stays here.
CNUM_DEVICE unsigned unhoisted(unsigned value) {
  asm volatile("" : "+r"(value));
  return value;
}
CNUM_DEVICE void fence() { __threadfence(); }
CNUM_DEVICE Word bits_of(double value) { return __double_as_longlong(value); }

#define CNUM_KERNEL(Arguments, threads, blocks)                                                                       \
  CNUM_DEVICE void kernel_body(const Arguments& call, const Thread& thread);                                          \
  extern "C" __global__ void __launch_bounds__(threads, blocks) cnum_kernel(const __grid_constant__ Arguments call) { \
    kernel_body(call, Thread());                                                                                      \
  }                                                                                                                   \
  CNUM_DEVICE void kernel_body(const Arguments& call, const Thread& thread)

#else

#define CNUM_DEVICE inline
#define CNUM_UNROLL
#define CNUM_NO_UNROLL
#define CNUM_MATHS(function) __builtin_##function
#define CNUM_INFINITY __builtin_inff()

using Thread = cnum::cuda::EmulatedThread;

// Emulated threads take turns, and only where they wait.
inline void atomic_add(Word* place, Word value) { *place += value; }
inline void atomic_max(Word* place, Word value) { *place = value > *place ? value : *place; }
inline unsigned unhoisted(unsigned value) { return value; }
inline void fence() {}
inline Word bits_of(double value) { return __builtin_bit_cast(Word, value); }

#define CNUM_KERNEL(Arguments, threads, blocks)                                                                  \
  extern "C" __attribute__((visibility("default"))) const unsigned long cnum_argument_bytes = sizeof(Arguments); \
  extern "C" __attribute__((visibility("default"))) void cnum_kernel(const Arguments& call, const Thread& thread)

#endif

// A loop that is unrolled on a GPU, so that the arrays that it indexes stay in registers.
#define CNUM_EACH(i, count) CNUM_UNROLL for (int i = 0; i < (count); ++i)

constexpr int kWarp = 32;

// For memory that other blocks change during the launch.
CNUM_DEVICE Word load_fresh(const Word* place) { return *static_cast<const volatile Word*>(place); }

// A barrier for all blocks of a cooperative launch, after which each sees what the others wrote. Each block adds 1 to
// `arrivals`, which brings it to `goal`.
CNUM_DEVICE void meet_other_blocks(const Thread& thread, Word* arrivals, Word goal) {
  thread.barrier();
  if (thread.index() == 0) {
    fence();
    atomic_add(arrivals, 1);
    while (load_fresh(arrivals) < goal) thread.await_other_blocks();
    fence();
  }
  thread.barrier();
}
