find_library(ZIP_LIBRARY zip REQUIRED)

cnum_module(cnum_archives LOADED_BY cnum_io SOURCES archives.cpp LIBRARIES ${ZIP_LIBRARY})
