add_library(cnum_cuda STATIC
  bounds.cpp context.cpp contraction.cpp convolution.cpp convolution_tables.cpp cuda.cpp device.cpp hopfield.cpp
  memory.cpp passes.cpp primitives.cpp selection.cpp step_run.cpp sweep.cpp tensors.cpp tiling.cpp uncoupled.cpp)
target_link_libraries(cnum_cuda PUBLIC cnum_interface PRIVATE cnum_ref fmt::fmt)
cnum_warnings(cnum_cuda)
add_subdirectory(bits)
add_subdirectory(jit)
add_subdirectory(patches)
add_subdirectory(wide)

if(CNUM_HAS_NVCC)
  cnum_module(cnum_gpu LOADED_BY cnum_cuda SOURCES gpu/gpu.cu LIBRARIES cnum_base)
  target_compile_options(cnum_gpu PRIVATE ${CNUM_NVCC_OPTIONS})
else()
  cnum_module(cnum_gpu LOADED_BY cnum_cuda SOURCES gpu/absent.cpp)
endif()

if(NOT CNUM_GPU_ONLY)
  set(Boost_USE_STATIC_LIBS ON)
  find_package(Boost CONFIG REQUIRED COMPONENTS context)
  cnum_module(cnum_emulator LOADED_BY cnum_cuda
    SOURCES emulator/block_runner.cpp emulator/emulator.cpp emulator/fiber.cpp emulator/kernels.cpp
      emulator/plain_transforms.cpp
    LIBRARIES Boost::context)
  if(CNUM_SANITIZE)
    target_compile_options(cnum_emulator PRIVATE -O1)  # Or the kernels are several times slower.
  endif()
endif()
