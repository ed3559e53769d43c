find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)

cnum_test(command_test
  SOURCES command_test.cpp error_test.cpp limits_test.cpp manual_test.cpp mutation_test.cpp path_test.cpp
    seed_test.cpp select_test.cpp slip_test.cpp whole_number_test.cpp
  LIBRARIES cnum_command hwy::hwy nlohmann_json::nlohmann_json)

# The sanitizers' own memory would swamp what it measures.
if(NOT CNUM_SANITIZE)
  add_test(NAME process_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/process_test.sh $<TARGET_FILE:cnum> ${PROJECT_SOURCE_DIR})
endif()
cnum_test(script_test SOURCES script_test.cpp LIBRARIES cnum_command)
cnum_test(tem_test SOURCES tem_test.cpp LIBRARIES cnum_command)
