// The few calls of the driver's own interface that the CUDA runtime has no match for. The driver is not linked, so the
// module still loads where there is none, and can say so.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <string>

#include "backends/base/error.h"

namespace cnum::cuda {

inline void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) throw Error(std::string("CUDA failed to ") + action + ": " + cudaGetErrorString(status));
}

inline void* symbol_in_driver(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  void* address = driver != nullptr ? dlsym(driver, name) : nullptr;
  if (address == nullptr) throw Error(std::string("the NVIDIA driver lacks ") + name);
  return address;
}

// Only for functions that cuda.h does not rename, as it does those with a second version.
#define CNUM_DRIVER(function)                                                                         \
  ([] {                                                                                               \
    static const auto address = reinterpret_cast<decltype(&(function))>(symbol_in_driver(#function)); \
    return address;                                                                                   \
  }())

inline void check(CUresult status, const char* action) {
  if (status == CUDA_SUCCESS) return;
  const char* cause = nullptr;
  CNUM_DRIVER(cuGetErrorString)(status, &cause);
  throw Error(std::string("CUDA failed to ") + action + ": " + (cause != nullptr ? cause : "unknown error"));
}

// Makes a card the thread's current one for as long as it lives. PyTorch in the same process may have chosen another.
// It restores the context and not the card's number, as choosing a card by number would take memory there.
class OnCard {
 public:
  explicit OnCard(int card) {
    check(CNUM_DRIVER(cuCtxGetCurrent)(&before_), "find the current card");
    check(cudaSetDevice(card), "choose the card");
  }
  OnCard(const OnCard&) = delete;
  OnCard& operator=(const OnCard&) = delete;
  ~OnCard() { set_current_(before_); }

 private:
  decltype(&cuCtxSetCurrent) set_current_ = CNUM_DRIVER(cuCtxSetCurrent);
  CUcontext before_ = nullptr;
};

}  // namespace cnum::cuda
