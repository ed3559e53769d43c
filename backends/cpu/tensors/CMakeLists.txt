target_sources(cnum_cpu PRIVATE lines.cpp multiply.cpp pool.cpp rearrange.cpp tensor_kernels.cpp tensors.cpp)
