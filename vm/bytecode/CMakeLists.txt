add_library(cnum_bytecode STATIC diagnostic.cpp disassembler.cpp)
target_link_libraries(cnum_bytecode PUBLIC cnum_instructions)
target_include_directories(cnum_bytecode SYSTEM PRIVATE ${UTF8CPP_INCLUDE_DIR})
cnum_warnings(cnum_bytecode)
