target_sources(cnum_cpu PRIVATE
  coupled.cpp active_tiles.cpp sleeping_tiles.cpp survey.cpp tiled_cells.cpp uncoupled.cpp uncoupled_pass.cpp)
cnum_kernel_sources(cnum_cpu tile_kernels.cpp uncoupled_kernel.cpp)
