find_package(GIF REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF 4.5 REQUIRED)  # The first with log hooks for each file.
find_package(OpenEXR REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CODECS REQUIRED IMPORTED_TARGET libdeflate libexif libopenjp2 libwebp libwebpdemux)

cnum_module(cnum_codecs LOADED_BY cnum_io
  SOURCES
    bmp.cpp canvas.cpp codecs.cpp exif.cpp exr.cpp gif.cpp gif_writer.cpp jpeg.cpp jpeg2000.cpp netpbm.cpp png.cpp
    radiance.cpp samples.cpp sun.cpp tiff.cpp tiff_handle.cpp tiff_page.cpp webp.cpp
  LIBRARIES GIF::GIF JPEG::JPEG PNG::PNG TIFF::TIFF OpenEXR::OpenEXR PkgConfig::CODECS fmt::fmt)
