target_sources(cnum_cpu PRIVATE bit_run.cpp layout.cpp schedule.cpp)
cnum_kernel_sources(cnum_cpu bit_kernels.cpp)
