find_package(doctest REQUIRED)
# The system's Python is the one that sees Debian's python3-* packages.
find_program(CNUM_SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)

add_library(cnum_test_main STATIC support/main.cpp)
target_link_libraries(cnum_test_main PUBLIC doctest::doctest)
target_compile_options(cnum_test_main PRIVATE -O0)

# cnum_test(NAME SOURCES file... LIBRARIES target...) builds the doctest program NAME and registers it with CTest.
function(cnum_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE cnum_test_main ${arg_LIBRARIES})
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE CNUM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# cnum_pytest(NAME OPTION...) runs this folder's Python tests on the command. They start it hundreds of times, which is
# too slow under the sanitizers.
function(cnum_pytest name)
  if(NOT CNUM_SANITIZE)
    add_test(NAME ${name} COMMAND ${CNUM_SYSTEM_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}
      --cnum=$<TARGET_FILE:cnum> ${ARGN})
  endif()
endfunction()

add_subdirectory(backends)
add_subdirectory(io)
add_subdirectory(command)
add_subdirectory(stdlib)
add_subdirectory(cuda)
add_subdirectory(onnx)
add_subdirectory(sim)
add_subdirectory(cluster)
add_subdirectory(api)
add_subdirectory(install)
add_subdirectory(interactive)
add_subdirectory(lint)
