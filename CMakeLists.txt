cmake_minimum_required(VERSION 3.25)
project(cnum VERSION 0.1.0 LANGUAGES CXX)

option(CNUM_TESTS "Build the tests" ON)
option(CNUM_WERROR "Treat warnings in the source as errors" OFF)
option(CNUM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/options.cmake)

find_package(fmt REQUIRED)

add_subdirectory(grammar)
add_subdirectory(stdlib)
add_subdirectory(vm)
add_subdirectory(backends)
add_subdirectory(tools)

if(CNUM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
