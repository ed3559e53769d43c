add_test(NAME includes_test
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/includes_test.sh ${CNUM_SYSTEM_PYTHON} ${PROJECT_SOURCE_DIR}/tools/check_includes.py)
