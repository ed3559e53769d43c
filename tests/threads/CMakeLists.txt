# Other builds have the target only so that clang-tidy sees its source.
add_executable(threads_test EXCLUDE_FROM_ALL threads_test.cpp)
target_link_libraries(threads_test PRIVATE cnum_cpu cnum_test_main)
target_compile_options(threads_test PRIVATE -O0)

if(CNUM_SANITIZE_THREADS)
  add_test(NAME threads_test COMMAND threads_test)
  add_test(NAME threads_test_sees_a_race COMMAND threads_test --no-skip --test-case=*deliberate*)
  set_tests_properties(threads_test_sees_a_race PROPERTIES PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race")
endif()
