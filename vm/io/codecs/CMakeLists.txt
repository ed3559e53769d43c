find_package(OpenCV REQUIRED COMPONENTS core imgcodecs)
find_package(GIF REQUIRED)
find_package(JPEG REQUIRED)
find_package(TIFF REQUIRED COMPONENTS CXX)
find_library(EXIF_LIBRARY exif REQUIRED)

cnum_module(cnum_codecs LOADED_BY cnum_io
  SOURCES codecs.cpp exif.cpp gif.cpp gif_writer.cpp jpeg.cpp opencv_formats.cpp tiff.cpp
  LIBRARIES opencv_core opencv_imgcodecs GIF::GIF JPEG::JPEG TIFF::TIFF TIFF::CXX ${EXIF_LIBRARY} fmt::fmt)
