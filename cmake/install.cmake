# The installed tree, the .deb and the wheel. A program finds its modules beside itself, so all that is run or loaded
# lies in one folder, and bin/ and lib/ have links to it. Nothing depends on where the tree is.

get_property(modules GLOBAL PROPERTY CNUM_MODULES)

if(SKBUILD)
  list(REMOVE_ITEM modules cnum_windows)
  install(TARGETS cnum_python ${modules} DESTINATION cnum)
  return()
endif()

install(TARGETS cnum ${modules} DESTINATION lib/cnum)
install(TARGETS cnum_library EXPORT cnum DESTINATION lib/cnum INCLUDES DESTINATION include)
install(DIRECTORY vm/api/cnum DESTINATION include)
install(FILES backends/base/error.h DESTINATION include/cnum)
install(DIRECTORY cdo-scripts tools/editor DESTINATION share/cnum)
install(DIRECTORY docs DESTINATION share/doc/cnum)
install(FILES README.md LICENSE DESTINATION share/doc/cnum)

function(cnum_install_link name folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
  file(CREATE_LINK ../lib/cnum/${name} ${PROJECT_BINARY_DIR}/links/${name} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/links/${name} DESTINATION ${folder})
endfunction()
cnum_install_link(cnum bin)
cnum_install_link(libcnum.so lib)
cnum_install_link(libcnum.so.${PROJECT_VERSION_MAJOR} lib)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(cnum-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT cnum NAMESPACE cnum:: FILE cnum-targets.cmake DESTINATION lib/cmake/cnum)
install(FILES cmake/cnum-config.cmake ${PROJECT_BINARY_DIR}/cnum-config-version.cmake DESTINATION lib/cmake/cnum)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The cnum project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "language and virtual machine for cellular neural networks")
set(CPACK_PACKAGE_DESCRIPTION "cnum runs CDO scripts on grids of cells. This package has the command, and the C and C++ library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libopencv-dev, openmpi-bin")
include(CPack)
