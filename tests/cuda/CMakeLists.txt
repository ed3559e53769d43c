if(CNUM_HAS_NVRTC)
  set(nvrtc_parts bit_code_test.cpp patch_code_test.cpp)
endif()
cnum_test(cuda_test IN_PARTS
  SOURCES bit_planes_test.cpp compiler_test.cpp emulator_test.cpp ${nvrtc_parts} patches_test.cpp traffic_test.cpp
  LIBRARIES cnum_command cnum_cuda cnum_gpu_timing cnum_ref fmt::fmt)

add_test(NAME cuda_modules_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/modules_test.sh $<TARGET_FILE:cnum>
  $<TARGET_FILE:cnum_library> $<$<BOOL:${CNUM_PYTHON}>:$<TARGET_FILE:cnum_python>> COMMAND_EXPAND_LISTS)

if(CNUM_HAS_NVCC)
  set(severity warning)
  if(CNUM_WERROR)
    set(severity error)
  endif()
  add_test(NAME spills_are_reported
    COMMAND ${CMAKE_CUDA_COMPILER} ${CNUM_NVCC_OPTIONS} -c ${CMAKE_CURRENT_SOURCE_DIR}/spills.cu)
  set_tests_properties(spills_are_reported PROPERTIES PASS_REGULAR_EXPRESSION "${severity} *: Registers are spilled")

  # Building it too would compile the kernels and the differential test a second time.
  add_test(NAME gpu_check_configures COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B gpu-check -G ${CMAKE_GENERATOR}
    -DCNUM_GPU_ONLY=ON -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER})
endif()
