cmake_minimum_required(VERSION 3.16)
project(consumer C CXX)

find_package(cnum 0.1 REQUIRED)

add_executable(from_cpp main.cpp)
target_link_libraries(from_cpp PRIVATE cnum::cnum)

add_executable(from_c main.c)
target_link_libraries(from_c PRIVATE cnum::cnum)

# The C++ listing of the manual.
if(LISTING)
  add_executable(listing ${LISTING})
  target_link_libraries(listing PRIVATE cnum::cnum)
endif()
