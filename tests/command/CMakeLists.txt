cnum_test(script_test SOURCES script_test.cpp LIBRARIES cnum_command)
