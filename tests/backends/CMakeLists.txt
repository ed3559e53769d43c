cnum_test(reference_test SOURCES hopfield_ref_test.cpp minivm_test.cpp ref_tensor_test.cpp ref_test.cpp
  LIBRARIES cnum_ref)
if(NOT CNUM_GPU_ONLY)
  set(cpu_parts generated_test.cpp wide_test.cpp)
endif()
if(NOT CNUM_CPU_ONLY)
  set(cuda_parts ../cuda/fourier_test.cpp)
endif()
cnum_test(differential_test IN_PARTS
  SOURCES bits_test.cpp ${cpu_parts} ${cuda_parts}
    convolution_test.cpp hopfield_test.cpp map_test.cpp network_test.cpp primitive_test.cpp selection_test.cpp
    shortcut_test.cpp step_test.cpp subjects.cpp tensor_test.cpp wide_cases.cpp ../cuda/kernel_test.cpp
  LIBRARIES cnum_ref fmt::fmt)
if(CNUM_GPU_ONLY)
  target_compile_definitions(differential_test PRIVATE CNUM_GPU_ONLY)
  target_link_libraries(differential_test PRIVATE cnum_cuda)
elseif(CNUM_CPU_ONLY)
  target_compile_definitions(differential_test PRIVATE CNUM_CPU_ONLY)
  target_link_libraries(differential_test PRIVATE cnum_cpu)
else()
  target_link_libraries(differential_test PRIVATE cnum_cpu cnum_cuda cnum_mpi)
endif()
