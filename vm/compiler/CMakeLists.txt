add_library(cnum_compiler STATIC
  boundaries.cpp calls.cpp compiler.cpp definitions.cpp emitter.cpp expressions.cpp fits.cpp formulas.cpp
  function_advice.cpp jumps.cpp migration.cpp remembered.cpp sources.cpp statements.cpp tem.cpp unread.cpp unwritten.cpp)
target_link_libraries(cnum_compiler PUBLIC cnum_bytecode cnum_grammar cnum_stdlib)
cnum_warnings(cnum_compiler)
cnum_seldom_run(cnum_compiler)
