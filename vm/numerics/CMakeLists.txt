add_library(cnum_numerics STATIC
  chosen_steps.cpp delayed_run.cpp equal_steps.cpp forcing.cpp gene_spectrum.cpp network.cpp past.cpp populations.cpp
  ranges.cpp settling.cpp step_choice.cpp stiffness.cpp waves.cpp)
target_link_libraries(cnum_numerics PUBLIC cnum_interface PRIVATE fmt::fmt)
cnum_warnings(cnum_numerics)
