find_package(CLI11 REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)

add_library(cnum_command STATIC
  command.cpp command_line.cpp line_editor.cpp progress.cpp repl.cpp session.cpp signals.cpp terminal_view.cpp)
target_link_libraries(cnum_command PUBLIC cnum_api PRIVATE CLI11::CLI11 ${EDIT_LIBRARY})
cnum_warnings(cnum_command)
cnum_seldom_run(cnum_command)

add_executable(cnum main.cpp)
target_link_libraries(cnum PRIVATE cnum_command)
cnum_warnings(cnum)
