# Looks for nvcc. Sets CNUM_HAS_NVCC, CNUM_HAS_NVRTC, and CNUM_NVCC_OPTIONS for the kernels.

option(CNUM_CUDA "Compile the CUDA kernels if nvcc is found" ON)

set(CNUM_HAS_NVCC OFF)
# The sanitizers see nothing of a GPU, and their address space gets in the driver's way.
if(NOT CNUM_CUDA OR CNUM_SANITIZE)
  return()
endif()

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  return()
endif()

set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
  message(WARNING "nvcc ${CMAKE_CUDA_COMPILER_VERSION} has no C++20, so there will be no cuda back end")
  return()
endif()
set(CNUM_HAS_NVCC ON)
find_package(CUDAToolkit QUIET)
if(TARGET CUDA::nvrtc)
  set(CNUM_HAS_NVRTC ON)
endif()

# CMake knows this flag only from 3.25.2 on.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)

# The kernels use nothing newer than 7.5, so one PTX serves for all machine code, at a third of the compile time, and
# for later cards. The code for 8.0 also runs on 8.6 and 8.9.
set(CMAKE_CUDA_ARCHITECTURES OFF)
set(CMAKE_CUDA_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CNUM_NVCC_OPTIONS --expt-relaxed-constexpr --fmad=false -Xptxas=--warn-on-spills
  --gpu-architecture=compute_75 --gpu-code=sm_75,sm_80,sm_90,compute_75)
if(CNUM_WERROR)
  list(APPEND CNUM_NVCC_OPTIONS --Werror=all-warnings -Xptxas=--warning-as-error)
endif()
