target_sources(cnum_cuda PRIVATE bit_run.cpp cover.cpp packing.cpp source.cpp)
