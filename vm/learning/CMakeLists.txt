add_library(cnum_learning STATIC definition_text.cpp objective.cpp search.cpp space.cpp)
target_link_libraries(cnum_learning PUBLIC cnum_numerics PRIVATE fmt::fmt)
cnum_warnings(cnum_learning)
cnum_seldom_run(cnum_learning)

find_package(Pagmo REQUIRED)
cnum_module(cnum_optimiser LOADED_BY cnum_learning SOURCES optimiser/optimiser.cpp LIBRARIES Pagmo::pagmo)
target_compile_options(cnum_optimiser PRIVATE -O0)  # The arithmetic is in pagmo's own library.
# Eigen's memory crosses to that library, so sanitizers and wider vectors must not change how it is allocated.
target_compile_definitions(cnum_optimiser PRIVATE EIGEN_MALLOC_ALREADY_ALIGNED=1 EIGEN_MAX_ALIGN_BYTES=16)
