add_library(cnum_tables STATIC glitch.cpp paksoy.cpp tables.cpp tarkov.cpp)
target_link_libraries(cnum_tables PUBLIC cnum_sim PRIVATE fmt::fmt)
cnum_warnings(cnum_tables)

find_package(nlohmann_json REQUIRED)

add_executable(cnum_paper_tables main.cpp overall.cpp)
target_link_libraries(cnum_paper_tables PRIVATE cnum_api cnum_tables fmt::fmt nlohmann_json::nlohmann_json)
cnum_seldom_run(cnum_paper_tables)
cnum_warnings(cnum_paper_tables)
cnum_seldom_run(cnum_tables)
