add_library(cnum_sim STATIC
  ledger.cpp processor.cpp runs.cpp sim.cpp tiles.cpp
  machines/glitch.cpp machines/hap.cpp machines/machines.cpp machines/torus.cpp
  programs/associative.cpp programs/expressions.cpp programs/formula.cpp programs/hopfield.cpp programs/layers.cpp
  programs/lines.cpp programs/moves.cpp programs/products.cpp programs/steps.cpp)
target_link_libraries(cnum_sim PUBLIC cnum_interface PRIVATE fmt::fmt)
cnum_warnings(cnum_sim)
cnum_seldom_run(cnum_sim)
