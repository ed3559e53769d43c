if(NOT CNUM_GPU_ONLY)
  find_package(doctest REQUIRED)
endif()
if(NOT CNUM_GPU_ONLY AND NOT CNUM_CPU_ONLY)
  # The system's Python is the one that sees Debian's python3-* packages.
  find_program(CNUM_SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
endif()

add_library(cnum_test_main STATIC support/main.cpp support/source_root.cpp)
set_source_files_properties(support/source_root.cpp PROPERTIES
  COMPILE_DEFINITIONS CNUM_SOURCE_DIR="${PROJECT_SOURCE_DIR}" SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(cnum_test_main PUBLIC doctest::doctest)
target_compile_options(cnum_test_main PRIVATE -O0)

# Registers a part of the doctest program NAME for each FILE_test.cpp, as NAME.FILE, so that CTest can run them side by
# side. The last part takes every case that the others do not, so none is left out.
function(cnum_add_parts name)
  set(files ${ARGN})
  list(FILTER files INCLUDE REGEX "_test\\.cpp$")
  list(TRANSFORM files REPLACE "^.*/|_test\\.cpp$" "")
  list(POP_BACK files last)
  set(taken "")
  foreach(file IN LISTS files)
    add_test(NAME ${name}.${file} COMMAND ${name} --source-file=*/${file}_test.cpp)
    string(APPEND taken "*/${file}_test.cpp,")
  endforeach()
  add_test(NAME ${name}.${last} COMMAND ${name} --source-file-exclude=${taken})
endfunction()

# cnum_test(NAME [IN_PARTS] SOURCES file... LIBRARIES target...) builds the doctest program NAME and registers it with
# CTest.
function(cnum_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "IN_PARTS" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE cnum_test_main ${arg_LIBRARIES})
  target_compile_options(${name} PRIVATE -O0)
  if(arg_IN_PARTS)
    cnum_add_parts(${name} ${arg_SOURCES})
  else()
    add_test(NAME ${name} COMMAND ${name})
  endif()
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
if(CNUM_GPU_ONLY OR CNUM_CPU_ONLY)
  return()
endif()
add_subdirectory(threads)
add_subdirectory(io)
add_subdirectory(command)
add_subdirectory(runtime)
add_subdirectory(stdlib)
add_subdirectory(accuracy)
add_subdirectory(examples)
add_subdirectory(cuda)
add_subdirectory(onnx)
add_subdirectory(sim)
add_subdirectory(cluster)
add_subdirectory(api)
add_subdirectory(install)
add_subdirectory(interactive)
add_subdirectory(lint)
