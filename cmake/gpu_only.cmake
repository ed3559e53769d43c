# The whole build under CNUM_GPU_ONLY: what tools/gpu-check runs, with no library beyond the CUDA toolkit.

if(NOT CNUM_HAS_NVCC)
  message(FATAL_ERROR "nvcc 12 or later was not found: put it on PATH, or give -DCMAKE_CUDA_COMPILER=FILE")
endif()

add_subdirectory(backends/base)
add_subdirectory(backends/ir)
add_subdirectory(backends/interface)
add_subdirectory(backends/ref)
add_subdirectory(backends/cuda)

find_package(hwy QUIET)
find_package(TBB QUIET)
if(hwy_FOUND AND TBB_FOUND)
  add_subdirectory(backends/cpu)
endif()

add_subdirectory(tools/gpu)
add_subdirectory(tests/cuda/bare)
