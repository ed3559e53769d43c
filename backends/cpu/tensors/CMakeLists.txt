target_sources(cnum_cpu PRIVATE
  convolution.cpp lines.cpp multiply.cpp packed_weights.cpp pool.cpp rearrange.cpp staging.cpp tensors.cpp
  weight_gradient.cpp)
cnum_kernel_sources(cnum_cpu convolution_kernels.cpp tensor_kernels.cpp)
