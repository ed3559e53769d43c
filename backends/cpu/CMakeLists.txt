find_package(hwy REQUIRED)
find_package(TBB REQUIRED)

add_library(cnum_cpu STATIC
  buffer.cpp chain.cpp clusters.cpp cpu.cpp folded.cpp hopfield.cpp interpreter.cpp primitives.cpp
  routine.cpp routine_builder.cpp scheme.cpp selection.cpp sweep.cpp tile_stepper.cpp tiled_run.cpp tiling.cpp workers.cpp)
cnum_kernel_sources(cnum_cpu cell_kernels.cpp reduce_kernels.cpp sum_kernels.cpp)
add_subdirectory(bits)
add_subdirectory(jit)
add_subdirectory(shortcuts)
add_subdirectory(tensors)
add_subdirectory(wide)
if(NOT CNUM_GPU_ONLY AND NOT CNUM_CPU_ONLY)
  add_subdirectory(regions)
endif()
target_link_libraries(cnum_cpu PUBLIC cnum_interface hwy::hwy PRIVATE cnum_jit cnum_ref TBB::tbb)
cnum_warnings(cnum_cpu)
# At -O2, GCC leaves the plain loops that fill and convert rows scalar.
target_compile_options(cnum_cpu PRIVATE $<$<NOT:$<BOOL:${CNUM_SANITIZE}>>:-ftree-vectorize>)

# The kernels keep arrays of vectors, which SVE and RVV cannot: those processors get NEON or plain code. SSSE3 and
# AVX3_DL would add compile time and no speed, and so would AVX3 and SSE4 under the sanitizers.
set(unused_targets "HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV")
if(CNUM_SANITIZE)
  string(APPEND unused_targets "|HWY_AVX3|HWY_SSE4")
endif()
target_compile_definitions(cnum_cpu PUBLIC "HWY_DISABLED_TARGETS=(${unused_targets})")

# ThreadSanitizer would see the half of TBB that is in headers without the half that orders it, and report races there.
if(CNUM_SANITIZE_THREADS)
  set_source_files_properties(workers.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()
