target_sources(cnum_cuda PRIVATE findings.cpp layout.cpp patch_kernel.cpp program.cpp source.cpp)
