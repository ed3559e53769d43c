if(NOT CNUM_PYTHON)
  return()
endif()

# Unless pip names another, the system's Python: the one that sees Debian's NumPy.
if(NOT Python_EXECUTABLE)
  find_program(Python_EXECUTABLE python3 HINTS /usr/bin)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(cnum_python NO_EXTRAS listening.cpp native.cpp)
target_link_libraries(cnum_python PRIVATE cnum_api)
set_target_properties(cnum_python PROPERTIES OUTPUT_NAME _native)
cnum_warnings(cnum_python)
cnum_seldom_run(cnum_python)

# With PYTHONPATH=build/python, this is the package. The link leads to where the modules lie.
set(package ${PROJECT_BINARY_DIR}/python/cnum)
foreach(name __init__.py _arrays.py _machine.py _messages.py _native.pyi _notebook.py py.typed)
  configure_file(cnum/${name} ${package}/${name} COPYONLY)
endforeach()
add_custom_command(TARGET cnum_python POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
  ../../$<TARGET_FILE_NAME:cnum_python> ${package}/$<TARGET_FILE_NAME:cnum_python> VERBATIM)
