# Every path in the installed files is relative, so that the folder can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS errand EXPORT errand-targets FILE_SET HEADERS INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES tools/gdb/errand.py DESTINATION ${CMAKE_INSTALL_DATADIR}/errand/gdb)
set(pc_names errand)
if(ERRAND_OBSERVER)
  install(TARGETS errand_observer EXPORT errand-targets)
  list(APPEND pc_names errand-observer)
endif()

set(cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/errand)
write_basic_package_version_file(errand-config-version.cmake VERSION ${errand_VERSION} COMPATIBILITY SameMinorVersion)
install(EXPORT errand-targets NAMESPACE errand:: DESTINATION ${cmake_dir})
install(FILES tools/cmake/errand-config.cmake ${PROJECT_BINARY_DIR}/errand-config-version.cmake DESTINATION ${cmake_dir})

# Boost has no pkg-config file to require, so its paths are written out.
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
get_target_property(pc_boost_cflags Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
list(TRANSFORM pc_boost_cflags PREPEND -I)
list(JOIN pc_boost_cflags " " pc_boost_cflags)
if(NOT BUILD_SHARED_LIBS)
  get_target_property(boost_context Boost::context LOCATION)
  cmake_path(GET boost_context PARENT_PATH boost_libdir)
  set(pc_boost_libs "-L${boost_libdir} -lboost_context")
endif()
foreach(name IN LISTS pc_names)
  configure_file(tools/cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
