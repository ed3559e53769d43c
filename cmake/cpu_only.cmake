# The whole build under CNUM_CPU_ONLY: what tools/test-arm runs. It leaves out the module of LABEL and DISTANCE, which needs OpenCV.

find_package(fmt REQUIRED)

add_subdirectory(backends/base)
add_subdirectory(backends/ir)
add_subdirectory(backends/interface)
add_subdirectory(backends/ref)
add_subdirectory(backends/cpu)
add_subdirectory(tests)
