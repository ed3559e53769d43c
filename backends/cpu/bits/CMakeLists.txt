target_sources(cnum_cpu PRIVATE bit_run.cpp circuit.cpp layout.cpp rule.cpp schedule.cpp sums.cpp tabulated.cpp)
cnum_kernel_sources(cnum_cpu bit_kernels.cpp)
