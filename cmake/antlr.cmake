# Generates a lexer and a parser at build time. ANTLR's output compiles only against some versions of its runtime, so
# none is kept in the repository, and the tool is chosen to fit the runtime that is installed.

find_package(antlr4-runtime REQUIRED)
set(ANTLR4_JAR "" CACHE FILEPATH "ANTLR's complete jar, to use in place of the system's antlr4")

find_program(ANTLR4_PROGRAM antlr4)
set(tool_version 0)
if(ANTLR4_PROGRAM)
  execute_process(COMMAND ${ANTLR4_PROGRAM} OUTPUT_VARIABLE banner)
  if(banner MATCHES "Version ([0-9.]+)")
    set(tool_version ${CMAKE_MATCH_1})
  endif()
endif()

# The serialized automaton changed in 4.10, and 4.9.3 calls helpers that earlier runtimes lack.
if(ANTLR_VERSION VERSION_LESS 4.10)
  set(oldest_tool 4.7.2)
  set(newest_tool 4.9.2)
  set(jar_version 4.9.2)
  set(jar_hash bb117b1476691dc2915a318efd36f8957c0ad93447fb1dac01107eb15fe137cd)
else()
  set(oldest_tool 4.10)
  set(newest_tool ${ANTLR_VERSION})
  set(jar_version 4.10)
  set(jar_hash fb5cf682be74aafb6cf355b118bb5b2fa4a10abd4bc0a59fb7883f597ecc7201)
endif()

if(NOT ANTLR4_JAR AND tool_version VERSION_GREATER_EQUAL oldest_tool AND tool_version VERSION_LESS_EQUAL newest_tool)
  set(antlr_command ${ANTLR4_PROGRAM})
else()
  set(jar ${ANTLR4_JAR})
  if(NOT jar)
    set(jar ${PROJECT_BINARY_DIR}/antlr-${jar_version}-complete.jar)
    file(DOWNLOAD https://www.antlr.org/download/antlr-${jar_version}-complete.jar ${jar}
      EXPECTED_HASH SHA256=${jar_hash} STATUS status TLS_VERIFY ON)
    if(NOT status MATCHES "^0;")
      message(FATAL_ERROR "ANTLR's runtime ${ANTLR_VERSION} needs its tool from ${oldest_tool} to ${newest_tool}, "
                          "which is not installed and could not be fetched. Give -DANTLR4_JAR=FILE.")
    endif()
  endif()
  find_package(Java REQUIRED COMPONENTS Runtime)
  set(antlr_command ${Java_JAVA_EXECUTABLE} -jar ${jar})
endif()

function(cnum_antlr_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAMESPACE;LEXER;PARSER" "")
  set(folder ${PROJECT_BINARY_DIR}/generated)
  set(sources ${folder}/${arg_LEXER}.cpp ${folder}/${arg_PARSER}.cpp)
  # Clang, and so clang-tidy, rejects one header of runtime 4.9. A parser does not need it.
  file(READ ${ANTLR4_INCLUDE_DIR}/antlr4-runtime.h umbrella)
  string(REPLACE "#include \"misc/InterpreterDataReader.h\"" "" umbrella "${umbrella}")
  file(CONFIGURE OUTPUT ${folder}/antlr4-runtime.h CONTENT "${umbrella}" @ONLY)

  add_custom_command(
    OUTPUT ${sources} ${folder}/${arg_LEXER}.h ${folder}/${arg_PARSER}.h
    COMMAND ${antlr_command} -Dlanguage=Cpp -no-listener -Werror -package ${arg_NAMESPACE} -o ${folder}
            ${arg_LEXER}.g4 ${arg_PARSER}.g4
    # What tools before 4.9 write is not C++20.
    COMMAND sed -i -e "s/u8\"/\"/g" -e "s/\\[=\\]/[=, this]/" ${sources}
    DEPENDS ${arg_LEXER}.g4 ${arg_PARSER}.g4
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Generating the lexer and the parser"
    VERBATIM)
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} SYSTEM PUBLIC ${folder} ${ANTLR4_INCLUDE_DIR})
  target_link_libraries(${target} PUBLIC antlr4_shared)
  target_compile_options(${target} PRIVATE -w)
endfunction()
