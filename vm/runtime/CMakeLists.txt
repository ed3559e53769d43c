find_package(nlohmann_json REQUIRED)

add_library(cnum_runtime STATIC
  cost_table.cpp interpreter.cpp masks.cpp number_code.cpp number_machine.cpp preflight.cpp recorder.cpp rehearsal.cpp
  report.cpp round.cpp round_network.cpp run.cpp shared_frames.cpp taping.cpp temporaries.cpp)
target_link_libraries(cnum_runtime PUBLIC cnum_bytecode PRIVATE nlohmann_json::nlohmann_json)
cnum_warnings(cnum_runtime)
