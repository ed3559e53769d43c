find_package(nlohmann_json REQUIRED)

cnum_test(sim_test SOURCES analogue_test.cpp execution_test.cpp file_test.cpp paper_test.cpp report_test.cpp
  LIBRARIES cnum_command cnum_tables nlohmann_json::nlohmann_json fmt::fmt)

# All ten rows of the overall table have two costs, and the one whose method is the paper's is within 15% on 256K PEs.
if(NOT CNUM_SANITIZE)
  add_test(NAME overall_table_test COMMAND cnum_paper_tables WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(overall_table_test PROPERTIES
    PASS_REGULAR_EXPRESSION "1a-1b[^\n]* 0[.]60 . 0[.](5[1-9]|6[0-8])[0-9] .*7 Cheapest path"
    FAIL_REGULAR_EXPRESSION "[.]cdo [^\n]* 0[.]00 ")
endif()
