if(NOT CNUM_SANITIZE)
  add_test(NAME install_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR})
  add_test(NAME pack_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pack_test.sh ${PROJECT_BINARY_DIR})
endif()
