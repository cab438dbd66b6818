include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(errand_cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/errand)
write_basic_package_version_file(errand-config-version.cmake COMPATIBILITY SameMinorVersion)

install(TARGETS errand EXPORT errand-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/errand TYPE INCLUDE)
install(EXPORT errand-targets NAMESPACE errand:: DESTINATION ${errand_cmake_dir})
install(FILES tools/cmake/errand-config.cmake ${PROJECT_BINARY_DIR}/errand-config-version.cmake
        DESTINATION ${errand_cmake_dir})
