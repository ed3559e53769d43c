target_sources(cnum_cuda PRIVATE fourier_sum.cpp wide_stencils.cpp)

if(TARGET CUDA::cufft)
  cnum_module(cnum_cufft LOADED_BY cnum_cuda SOURCES ../gpu/cufft.cpp LIBRARIES CUDA::cufft CUDA::cudart_static)
  # A toolkit's libraries are seldom where the loader looks.
  set_target_properties(cnum_cufft PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
