find_package(OpenCV REQUIRED COMPONENTS core imgproc)

cnum_module(cnum_drawing LOADED_BY cnum_io SOURCES drawing.cpp LIBRARIES opencv_core opencv_imgproc)
