find_package(OpenCV REQUIRED COMPONENTS core imgproc)

cnum_module(cnum_regions LOADED_BY cnum_cpu SOURCES regions.cpp LIBRARIES opencv_core opencv_imgproc)
