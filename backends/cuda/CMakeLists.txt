add_library(cnum_cuda STATIC
  context.cpp convolution.cpp convolution_tables.cpp cuda.cpp device.cpp gene.cpp hopfield.cpp memory.cpp
  passes.cpp primitives.cpp selection.cpp sweep.cpp sweep_run.cpp tensors.cpp tiling.cpp)
target_link_libraries(cnum_cuda PUBLIC cnum_interface PRIVATE cnum_ref)
cnum_warnings(cnum_cuda)

if(CNUM_HAS_NVCC)
  cnum_module(cnum_gpu LOADED_BY cnum_cuda SOURCES gpu/gpu.cu)
  target_compile_options(cnum_gpu PRIVATE ${CNUM_NVCC_OPTIONS})
else()
  cnum_module(cnum_gpu LOADED_BY cnum_cuda SOURCES gpu/absent.cpp)
endif()

if(NOT CNUM_GPU_ONLY)
  set(Boost_USE_STATIC_LIBS ON)
  find_package(Boost CONFIG REQUIRED COMPONENTS context)
  cnum_module(cnum_emulator LOADED_BY cnum_cuda SOURCES emulator/emulator.cpp emulator/fiber.cpp emulator/kernels.cpp
    LIBRARIES Boost::context)
  if(CNUM_SANITIZE)
    target_compile_options(cnum_emulator PRIVATE -O1)  # Or the kernels are several times slower.
  endif()
endif()
