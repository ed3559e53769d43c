# Compiler settings that every target shares.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(CMAKE_UNITY_BUILD "Compile each target as one unit, which halves the time of a whole build" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Programs and the modules that they load lie side by side.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include_directories(${PROJECT_SOURCE_DIR})

# A multiply and an add fuse only where the code says so: expressions then round alike on every back end.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)

# A unity file includes its sources by their whole paths. Keeping those out of __FILE__ lets checkouts share a cache.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=>)

if(CNUM_SANITIZE_THREADS)
  # Only this machine's own SIMD target is compiled, as all are scheduled alike.
  set(CMAKE_CXX_FLAGS_RELEASE "-Og -g1 -fsanitize=thread -march=native -DHWY_COMPILE_ONLY_STATIC")
elseif(CNUM_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-Og -D_GLIBCXX_ASSERTIONS")
  # UBSan's checks on every pointer, and ASan's in line, would triple the time to compile.
  string(APPEND CMAKE_CXX_FLAGS " -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
    " -fno-sanitize=alignment,nonnull-attribute,null,object-size,pointer-overflow,vptr"
    " --param=asan-instrumentation-with-call-threshold=0")
endif()

# Highway's kernel files include themselves, once for each instruction set, so none can share a unit.
function(cnum_kernel_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# For code that no run spends its time in: it compiles in two thirds of the time.
function(cnum_seldom_run target)
  target_compile_options(${target} PRIVATE $<$<NOT:$<BOOL:${CNUM_SANITIZE}>>:-O1>)
endfunction()

# cnum_module(NAME LOADED_BY target SOURCES file... LIBRARIES target...) builds what backends/base/module.h loads.
function(cnum_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LOADED_BY" "SOURCES;LIBRARIES")
  add_library(${name} MODULE ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  target_link_options(${name} PRIVATE LINKER:--no-undefined)  # Or a missing function shows only when it is called.
  cnum_warnings(${name})
  add_dependencies(${arg_LOADED_BY} ${name})
  set_property(GLOBAL APPEND PROPERTY CNUM_MODULES ${name})
endfunction()

# For hand-written source; generated code and tests go without.
function(cnum_warnings target)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${CNUM_WERROR}>:-Werror>>)
endfunction()
