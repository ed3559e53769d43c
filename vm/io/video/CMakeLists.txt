find_path(FFMPEG_INCLUDE_DIR libavformat/avformat.h PATH_SUFFIXES ffmpeg REQUIRED)
foreach(part avformat avcodec avutil swscale)
  find_library(FFMPEG_${part}_LIBRARY ${part} REQUIRED)
  list(APPEND ffmpeg_libraries ${FFMPEG_${part}_LIBRARY})
endforeach()
find_package(Threads REQUIRED)

cnum_module(cnum_video LOADED_BY cnum_io
  SOURCES compressor.cpp declared_length.cpp demuxer.cpp ffmpeg.cpp frame_converter.cpp orientation.cpp video_decoder.cpp
    video_encoder.cpp
  LIBRARIES ${ffmpeg_libraries} fmt::fmt Threads::Threads)
target_include_directories(cnum_video SYSTEM PRIVATE ${FFMPEG_INCLUDE_DIR})
