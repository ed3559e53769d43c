find_package(OpenCV REQUIRED COMPONENTS core)

cnum_test(api_test SOURCES machine_test.cpp LIBRARIES cnum_api opencv_core)
