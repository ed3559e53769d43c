find_package(nlohmann_json REQUIRED)

add_library(cnum_runtime STATIC cost_table.cpp interpreter.cpp run.cpp masks.cpp preflight.cpp report.cpp shared_frames.cpp)
target_link_libraries(cnum_runtime PUBLIC cnum_bytecode PRIVATE nlohmann_json::nlohmann_json)
cnum_warnings(cnum_runtime)
