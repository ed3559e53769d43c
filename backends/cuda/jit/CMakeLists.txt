target_sources(cnum_cuda PRIVATE compiler.cpp compiler_queue.cpp generated_kernel.cpp kernel_cache.cpp)

# Each function of prelude.h gives the text of a file.
set(functions prelude frame_text maths_text patches_text emulated_thread_text bit_arguments_text bit_tile_text
  draws_text)
set(files text/prelude.cuh text/frame.h text/maths.cuh text/patches.cuh ../emulator/thread.h ../bits/arguments.h
  ../bits/tile.cuh ../../base/draws.h)
set(embedded "#include \"backends/cuda/jit/prelude.h\"\n")
foreach(function file IN ZIP_LISTS functions files)
  file(READ ${file} text)
  string(APPEND embedded "std::string_view cnum::cuda::${function}() { return R\"text(${text})text\"; }\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
file(CONFIGURE OUTPUT prelude.cpp CONTENT "@embedded@" @ONLY)
target_sources(cnum_cuda PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/prelude.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/prelude.cpp TARGET_DIRECTORY cnum_cuda
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(CNUM_HAS_NVRTC)
  cnum_module(cnum_nvrtc LOADED_BY cnum_cuda SOURCES nvrtc/nvrtc.cpp LIBRARIES CUDA::nvrtc)
  # A toolkit's libraries are seldom where the loader looks.
  set_target_properties(cnum_nvrtc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
