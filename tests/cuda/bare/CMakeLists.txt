# The differential test on the GPU alone. The headers in this folder stand in for doctest and fmt.
add_library(cnum_bare_test_main STATIC main.cpp)
target_include_directories(cnum_bare_test_main BEFORE PUBLIC .)
target_link_libraries(cnum_bare_test_main PUBLIC cnum_cuda)

add_executable(gpu_differential_test
  ../../backends/hopfield_test.cpp ../../backends/primitive_test.cpp ../../backends/selection_test.cpp
  ../../backends/map_test.cpp ../../backends/network_test.cpp ../../backends/subjects.cpp
  ../../backends/convolution_test.cpp ../../backends/tensor_test.cpp ../kernel_test.cpp)
target_link_libraries(gpu_differential_test PRIVATE cnum_bare_test_main cnum_ref)
target_compile_definitions(gpu_differential_test PRIVATE CNUM_GPU_ONLY)
target_compile_options(gpu_differential_test PRIVATE -O0)
# clang-tidy sees these sources as part of differential_test.
set_target_properties(gpu_differential_test PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_test(NAME gpu_differential_test COMMAND gpu_differential_test)
set_tests_properties(gpu_differential_test PROPERTIES SKIP_RETURN_CODE 77)
