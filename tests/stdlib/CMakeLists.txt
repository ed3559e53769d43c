# The system's Python is the one that sees Debian's python3-pytest and python3-scipy.
find_program(CNUM_SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)

add_test(NAME stdlib_test
  COMMAND ${CNUM_SYSTEM_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}
    --cnum=$<TARGET_FILE:cnum> --reference=$<TARGET_FILE:cnum_reference>)
