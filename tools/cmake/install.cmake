include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(errand_cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/errand)
write_basic_package_version_file(errand-config-version.cmake COMPATIBILITY SameMinorVersion)

install(TARGETS errand EXPORT errand-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(ERRAND_OBSERVER)
  install(TARGETS errand_observer EXPORT errand-targets)
endif()
install(FILES tools/gdb/errand.py DESTINATION ${CMAKE_INSTALL_DATADIR}/errand/gdb)
install(DIRECTORY include/errand TYPE INCLUDE)
install(EXPORT errand-targets NAMESPACE errand:: DESTINATION ${errand_cmake_dir})
install(FILES tools/cmake/errand-config.cmake ${PROJECT_BINARY_DIR}/errand-config-version.cmake
        DESTINATION ${errand_cmake_dir})
