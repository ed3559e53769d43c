# The whole build under CNUM_GPU_ONLY: what tools/gpu-check runs, from the CUDA toolkit and two libraries of headers.

if(NOT CNUM_HAS_NVCC)
  message(FATAL_ERROR "nvcc 12 or later was not found: put it on PATH, or give -DCMAKE_CUDA_COMPILER=FILE")
endif()

find_path(CNUM_DOCTEST_HEADERS doctest/doctest.h HINTS ${PROJECT_SOURCE_DIR}/build-headers)
find_path(CNUM_FMT_HEADERS fmt/format.h HINTS ${PROJECT_SOURCE_DIR}/build-headers)
if(NOT CNUM_DOCTEST_HEADERS OR NOT CNUM_FMT_HEADERS)
  message(FATAL_ERROR "The headers of doctest and fmt were not found. Install them, or run "
                      "`tools/gpu-check --copy-headers` on a machine that has them and bring build-headers/ along.")
endif()
add_library(doctest::doctest INTERFACE IMPORTED)
target_include_directories(doctest::doctest INTERFACE ${CNUM_DOCTEST_HEADERS})
add_library(fmt::fmt INTERFACE IMPORTED)
target_include_directories(fmt::fmt INTERFACE ${CNUM_FMT_HEADERS})
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)

add_subdirectory(backends/base)
add_subdirectory(backends/ir)
add_subdirectory(backends/interface)
add_subdirectory(backends/ref)
add_subdirectory(backends/cuda)

find_package(hwy QUIET)
find_package(TBB QUIET)
if(hwy_FOUND AND TBB_FOUND)
  add_subdirectory(backends/cpu)
endif()

add_subdirectory(tools/gpu)
add_subdirectory(tests)
