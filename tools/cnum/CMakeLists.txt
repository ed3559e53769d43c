find_package(CLI11 REQUIRED)

add_library(cnum_command STATIC command.cpp command_line.cpp help.cpp library_index.cpp)
target_link_libraries(cnum_command PUBLIC cnum_backends cnum_compiler cnum_runtime PRIVATE CLI11::CLI11)
target_compile_definitions(cnum_command PRIVATE CNUM_VERSION="${PROJECT_VERSION}")
cnum_warnings(cnum_command)
cnum_seldom_run(cnum_command)

add_executable(cnum main.cpp)
target_link_libraries(cnum PRIVATE cnum_command)
cnum_warnings(cnum)
