target_sources(differential_test PRIVATE kernel_test.cpp)
cnum_test(cuda_test SOURCES emulator_test.cpp traffic_test.cpp
  LIBRARIES cnum_command cnum_cuda_emulator cnum_gpu_timing cnum_ref)

if(CNUM_HAS_NVCC)
  add_subdirectory(bare)
  if(NOT CNUM_CUDA_SPILLS)
    add_test(NAME spills_fail_the_build
      COMMAND ${CMAKE_CUDA_COMPILER} ${CNUM_NVCC_OPTIONS} -c ${CMAKE_CURRENT_SOURCE_DIR}/spills.cu)
    set_tests_properties(spills_fail_the_build PROPERTIES PASS_REGULAR_EXPRESSION "error +: Registers are spilled")
  endif()
endif()
