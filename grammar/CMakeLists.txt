include(${PROJECT_SOURCE_DIR}/cmake/antlr.cmake)
find_path(UTF8CPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

cnum_antlr_library(cnum_antlr NAMESPACE cnum::generated LEXER CdoLexer PARSER CdoParser)

add_library(cnum_grammar STATIC complaints.cpp expressions.cpp packed.cpp parse.cpp postfix.cpp statements.cpp)
target_include_directories(cnum_grammar SYSTEM PRIVATE ${UTF8CPP_INCLUDE_DIR})
target_link_libraries(cnum_grammar PRIVATE cnum_antlr fmt::fmt)
cnum_warnings(cnum_grammar)
cnum_seldom_run(cnum_grammar)
