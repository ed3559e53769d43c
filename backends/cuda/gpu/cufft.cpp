// Transforms by cuFFT, on the default stream. The caller lends the work area, so that it comes from the pool.
#include <cufft.h>

#include "backends/cuda/gpu/driver.h"
#include "backends/cuda/transforms.h"

namespace cnum::cuda {
namespace {

// cuFFT has no texts for its statuses.
void check_cufft(cufftResult status, const char* action) {
  if (status == CUFFT_SUCCESS) return;
  const std::string cause = status == CUFFT_ALLOC_FAILED ? "out of memory" : "status " + std::to_string(status);
  throw Error(std::string("cuFFT failed to ") + action + ": " + cause);
}

class Handle {
 public:
  explicit Handle(int card) : card_(card) {
    const OnCard on(card_);
    check_cufft(cufftCreate(&handle_), "start");
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  ~Handle() {
    try {
      const OnCard on(card_);
      cudaDeviceSynchronize();  // Transforms of it may still be queued.
      cufftDestroy(handle_);
    } catch (const Error&) {  // The card is lost, and the plan with it.
    }
  }

  // Gives the bytes of its work area.
  std::size_t plan(const TransformSize& size, cufftType type) const {
    const OnCard on(card_);
    std::size_t bytes = 0;
    check_cufft(cufftSetAutoAllocation(handle_, 0), "plan");
    check_cufft(cufftMakePlan2d(handle_, static_cast<int>(size.height), static_cast<int>(size.width), type, &bytes),
                "plan");
    return bytes;
  }

  template <class From, class To>
  void run(cufftResult (*transform)(cufftHandle, From*, To*), void* from, void* to, void* work) const {
    const OnCard on(card_);
    if (work != nullptr) check_cufft(cufftSetWorkArea(handle_, work), "transform");
    check_cufft(transform(handle_, static_cast<From*>(from), static_cast<To*>(to)), "transform");
  }

 private:
  int card_;
  cufftHandle handle_ = 0;
};

class CufftTransforms final : public Transforms {
 public:
  CufftTransforms(int card, const TransformSize& planned)
      : Transforms(planned),
        forward_(card),
        inverse_(card),
        work_bytes_(std::max(forward_.plan(size, is_single() ? CUFFT_R2C : CUFFT_D2Z),
                             inverse_.plan(size, is_single() ? CUFFT_C2R : CUFFT_Z2D))) {}

  std::size_t work_bytes() const override { return work_bytes_; }

  void forward(void* cells, void* spectrum, void* work) override {
    is_single() ? forward_.run(cufftExecR2C, cells, spectrum, work) : forward_.run(cufftExecD2Z, cells, spectrum, work);
  }

  void inverse(void* spectrum, void* cells, void* work) override {
    is_single() ? inverse_.run(cufftExecC2R, spectrum, cells, work) : inverse_.run(cufftExecZ2D, spectrum, cells, work);
  }

 private:
  bool is_single() const { return size.precision == Precision::f32; }

  Handle forward_;
  Handle inverse_;
  std::size_t work_bytes_;
};

}  // namespace

Transforms* cnum_plan_cufft(int card, const TransformSize& size) { return new CufftTransforms(card, size); }

}  // namespace cnum::cuda
