find_package(OpenCV REQUIRED COMPONENTS core)
find_package(nlohmann_json REQUIRED)

cnum_test(api_test SOURCES machine_test.cpp LIBRARIES cnum_api opencv_core)
cnum_test(fusion_test SOURCES fusion_test.cpp LIBRARIES cnum_api nlohmann_json::nlohmann_json)
cnum_test(temporaries_test SOURCES temporaries_test.cpp LIBRARIES cnum_api)
