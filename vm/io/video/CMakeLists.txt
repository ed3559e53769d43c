find_package(OpenCV REQUIRED COMPONENTS core imgproc videoio)

cnum_module(cnum_video LOADED_BY cnum_io SOURCES video.cpp LIBRARIES opencv_core opencv_imgproc opencv_videoio fmt::fmt)
