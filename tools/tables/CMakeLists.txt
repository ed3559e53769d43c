add_library(cnum_tables STATIC glitch.cpp paksoy.cpp tables.cpp tarkov.cpp)
target_link_libraries(cnum_tables PUBLIC cnum_sim PRIVATE fmt::fmt)
cnum_warnings(cnum_tables)

add_executable(cnum_paper_tables main.cpp)
target_link_libraries(cnum_paper_tables PRIVATE cnum_tables)
cnum_warnings(cnum_paper_tables)
cnum_seldom_run(cnum_tables)
