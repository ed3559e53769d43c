target_sources(cnum_cpu PRIVATE
  coupled.cpp roster.cpp sleeping_tiles.cpp survey.cpp tile_kernels.cpp tiled_cells.cpp uncoupled.cpp
  uncoupled_kernel.cpp uncoupled_pass.cpp)
