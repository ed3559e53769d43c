cnum_test(reference_test SOURCES hopfield_ref_test.cpp minivm_test.cpp ref_tensor_test.cpp ref_test.cpp
  LIBRARIES cnum_ref)
cnum_test(differential_test
  SOURCES convolution_test.cpp hopfield_test.cpp map_test.cpp network_test.cpp primitive_test.cpp selection_test.cpp
    shortcut_test.cpp subjects.cpp tensor_test.cpp
  LIBRARIES cnum_cpu cnum_cuda_emulator cnum_mpi cnum_ref fmt::fmt)
set_tests_properties(differential_test PROPERTIES COST 100)  # The longest starts first.
