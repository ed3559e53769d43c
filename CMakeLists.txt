cmake_minimum_required(VERSION 3.25)
project(cnum VERSION 0.1.0 LANGUAGES CXX)

option(CNUM_TESTS "Build the tests" ON)
option(CNUM_WERROR "Treat warnings in the source as errors" OFF)
option(CNUM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(CNUM_SANITIZE_THREADS "Build threads_test with ThreadSanitizer" OFF)
option(CNUM_PYTHON "Build the Python module" OFF)
option(CNUM_GPU_ONLY "Build only what tools/gpu-check runs" OFF)

include(cmake/options.cmake)
include(cmake/cuda.cmake)

if(CNUM_GPU_ONLY)
  include(cmake/gpu_only.cmake)
  return()
endif()

find_package(fmt REQUIRED)

add_subdirectory(grammar)
add_subdirectory(stdlib)
add_subdirectory(backends)
add_subdirectory(vm)
add_subdirectory(tools)
include(cmake/install.cmake)

if(CNUM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
