find_package(nlohmann_json REQUIRED)

cnum_test(sim_test SOURCES execution_test.cpp paper_test.cpp report_test.cpp
  LIBRARIES cnum_command cnum_tables nlohmann_json::nlohmann_json fmt::fmt)
