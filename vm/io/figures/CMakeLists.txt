find_package(nlohmann_json REQUIRED)

file(READ figures.py figures_text)
file(CONFIGURE OUTPUT figures_text.inc CONTENT "R\"py(@figures_text@)py\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS figures.py)

add_library(cnum_figures STATIC plotter.cpp)
target_include_directories(cnum_figures PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cnum_figures PUBLIC cnum_base PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
cnum_warnings(cnum_figures)
cnum_seldom_run(cnum_figures)
