add_library(cnum_cuda STATIC
  context.cpp convolution.cpp convolution_tables.cpp cuda.cpp device.cpp dynamics.cpp gene.cpp hopfield.cpp memory.cpp
  passes.cpp primitives.cpp selection.cpp sweep.cpp tensors.cpp tiling.cpp)
target_link_libraries(cnum_cuda PUBLIC cnum_interface)
cnum_warnings(cnum_cuda)

if(CNUM_HAS_NVCC)
  target_sources(cnum_cuda PRIVATE gpu/gpu.cu)
  target_compile_options(cnum_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:${CNUM_NVCC_OPTIONS}>)
else()
  target_sources(cnum_cuda PRIVATE gpu/absent.cpp)
endif()

if(NOT CNUM_GPU_ONLY)
  set(Boost_USE_STATIC_LIBS ON)
  find_package(Boost CONFIG REQUIRED COMPONENTS context)
  add_library(cnum_cuda_emulator STATIC emulator/emulator.cpp emulator/fiber.cpp emulator/kernels.cpp)
  target_link_libraries(cnum_cuda_emulator PUBLIC cnum_cuda PRIVATE Boost::context)
  cnum_warnings(cnum_cuda_emulator)
  if(CNUM_SANITIZE)
    target_compile_options(cnum_cuda_emulator PRIVATE -O1)  # Or the kernels are several times slower.
  endif()
endif()
