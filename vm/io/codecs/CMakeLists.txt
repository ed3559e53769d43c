find_package(OpenCV REQUIRED COMPONENTS core imgcodecs)
find_package(GIF REQUIRED)
find_package(JPEG REQUIRED)
find_package(TIFF REQUIRED COMPONENTS CXX)
find_library(EXIF_LIBRARY exif REQUIRED)

add_library(cnum_codecs MODULE codecs.cpp exif.cpp gif.cpp jpeg.cpp opencv_formats.cpp tiff.cpp)
target_link_libraries(cnum_codecs PRIVATE
  opencv_core opencv_imgcodecs GIF::GIF JPEG::JPEG TIFF::TIFF TIFF::CXX ${EXIF_LIBRARY} fmt::fmt)
cnum_warnings(cnum_codecs)
