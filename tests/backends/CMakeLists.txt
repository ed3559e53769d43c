cnum_test(reference_test SOURCES hopfield_ref_test.cpp minivm_test.cpp ref_tensor_test.cpp ref_test.cpp
  LIBRARIES cnum_ref)
cnum_test(differential_test IN_PARTS
  SOURCES convolution_test.cpp hopfield_test.cpp map_test.cpp network_test.cpp primitive_test.cpp selection_test.cpp
    shortcut_test.cpp step_test.cpp subjects.cpp tensor_test.cpp ../cuda/kernel_test.cpp
  LIBRARIES cnum_cuda cnum_ref fmt::fmt)
if(CNUM_GPU_ONLY)
  target_compile_definitions(differential_test PRIVATE CNUM_GPU_ONLY)
else()
  target_link_libraries(differential_test PRIVATE cnum_cpu cnum_mpi)
endif()
