# The built-in machines' files are part of the program.
set(machine_texts "")
foreach(name glitch hap isp scamp5 torus)
  file(READ machines/${name}.toml text)
  string(APPEND machine_texts "{\"${name}\", R\"toml(${text})toml\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS machines/${name}.toml)
endforeach()
file(CONFIGURE OUTPUT machine_texts.inc CONTENT "@machine_texts@" @ONLY)

# As headers alone, so that a run with no machine loads no library for it.
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)

add_library(cnum_sim STATIC
  ledger.cpp processor.cpp runs.cpp sim.cpp specification.cpp tiles.cpp
  analogue/emission.cpp analogue/execution.cpp analogue/lowering.cpp analogue/machine.cpp analogue/program.cpp
  analogue/sharing.cpp
  files/description.cpp files/formulas.cpp files/settings.cpp
  machines/glitch.cpp machines/hap.cpp machines/machines.cpp machines/torus.cpp
  programs/associative.cpp programs/expressions.cpp programs/formula.cpp programs/hopfield.cpp programs/layers.cpp
  programs/lines.cpp programs/moves.cpp programs/products.cpp programs/steps.cpp)
target_include_directories(cnum_sim SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${TOML_INCLUDE_DIR})
target_compile_definitions(cnum_sim PRIVATE TOML_ENABLE_FORMATTERS=0)
target_link_libraries(cnum_sim PUBLIC cnum_interface PRIVATE cnum_grammar fmt::fmt)
cnum_warnings(cnum_sim)
cnum_seldom_run(cnum_sim)
