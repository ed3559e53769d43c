target_sources(cnum_cpu PRIVATE fourier_sum.cpp passes.cpp wide_stencils.cpp)
cnum_kernel_sources(cnum_cpu fourier_kernels.cpp)
