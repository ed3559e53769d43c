# The public headers name it as it is installed.
file(CONFIGURE OUTPUT include/cnum/error.h CONTENT "#include \"${PROJECT_SOURCE_DIR}/backends/base/error.h\"\n")

add_library(cnum_api STATIC
  cells.cpp completion.cpp help.cpp library_index.cpp live_view.cpp machine.cpp options.cpp watchers.cpp)
target_include_directories(cnum_api PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/include)
target_link_libraries(cnum_api PUBLIC cnum_backends cnum_compiler cnum_runtime)
target_compile_definitions(cnum_api PRIVATE CNUM_VERSION="${PROJECT_VERSION}")
cnum_warnings(cnum_api)
cnum_seldom_run(cnum_api)

find_package(OpenCV REQUIRED COMPONENTS core highgui imgproc)
find_library(XCB_LIBRARY xcb REQUIRED)
cnum_module(cnum_windows LOADED_BY cnum_api SOURCES window/windows.cpp
  LIBRARIES opencv_core opencv_highgui opencv_imgproc ${XCB_LIBRARY})

# What other programs link. The command holds the same code itself, and so starts sooner.
add_library(cnum_library SHARED c_api.cpp)
target_link_libraries(cnum_library PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,cnum_api>)
set_target_properties(cnum_library PROPERTIES OUTPUT_NAME cnum EXPORT_NAME cnum SOVERSION ${PROJECT_VERSION_MAJOR})
cnum_warnings(cnum_library)
