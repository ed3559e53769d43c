find_package(OpenCV REQUIRED COMPONENTS core dnn imgproc)
find_package(hwy REQUIRED)
find_path(HALIDE_INCLUDE_DIR Halide.h PATH_SUFFIXES halide14)
find_library(HALIDE_LIBRARY NAMES Halide Halide14)

add_executable(cnum_benchmark EXCLUDE_FROM_ALL
  equations.cpp halide.cpp limit.cpp main.cpp opencv.cpp opencv_dnn.cpp plain.cpp script_timer.cpp)
target_link_libraries(cnum_benchmark
  PRIVATE cnum_backends cnum_compiler cnum_cpu cnum_gpu_timing cnum_runtime opencv_core opencv_dnn opencv_imgproc)
cnum_warnings(cnum_benchmark)
set_source_files_properties(halide.cpp limit.cpp plain.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(plain_options -O3 -march=native -ffast-math -ffp-contract=fast)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND plain_options -mprefer-vector-width=512)
endif()
set_source_files_properties(plain.cpp PROPERTIES COMPILE_OPTIONS "${plain_options}")

if(HALIDE_INCLUDE_DIR AND HALIDE_LIBRARY)
  set_source_files_properties(halide.cpp PROPERTIES COMPILE_DEFINITIONS CNUM_HAS_HALIDE)
  target_include_directories(cnum_benchmark SYSTEM PRIVATE ${HALIDE_INCLUDE_DIR})
  target_link_libraries(cnum_benchmark PRIVATE ${HALIDE_LIBRARY})
endif()
