add_library(cnum_base STATIC array.cpp container.cpp exact.cpp host_memory.cpp module.cpp shape.cpp)
target_link_libraries(cnum_base PRIVATE ${CMAKE_DL_LIBS})
cnum_warnings(cnum_base)
