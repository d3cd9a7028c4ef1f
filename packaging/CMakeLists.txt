include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/numberhub)
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/numberhub)

foreach(name client numberpool actors)
  set_target_properties(numberhub_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
install(TARGETS numberhub_client EXPORT numberhub COMPONENT libraries
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS numberhub_numberpool numberhub_actors EXPORT numberhub COMPONENT libraries
        INCLUDES DESTINATION ${header_folder})
install(DIRECTORY ../clients/cpp/include/numberhub/ ../numberpool ../actors
        DESTINATION ${header_folder} COMPONENT libraries FILES_MATCHING PATTERN *.hpp)
install(EXPORT numberhub NAMESPACE numberhub:: FILE numberhub-targets.cmake
        DESTINATION ${package_folder} COMPONENT libraries)
write_basic_package_version_file(numberhub-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES numberhub-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/numberhub-config-version.cmake
        DESTINATION ${package_folder} COMPONENT libraries)

if(NOT NUMBERHUB_SERVER)
  return()
endif()

install(TARGETS numberhub COMPONENT server)

# A compiler that is newer than the system needs a C++ library that the system lacks.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
                OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH ${runtime} runtime)
if(EXISTS ${runtime} AND NOT runtime MATCHES "^(/usr)?/lib")
  install(FILES ${runtime} RENAME libstdc++.so.6 DESTINATION lib/numberhub COMPONENT server)
  set_target_properties(numberhub PROPERTIES INSTALL_RPATH $ORIGIN/../lib/numberhub)
endif()

install(DIRECTORY ../docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT server)
install(FILES prometheus/alerts.yml prometheus/grafana-dashboard.json
        DESTINATION ${CMAKE_INSTALL_DATADIR}/numberhub COMPONENT server)

# Only the Debian package has these, whose paths are fixed.
install(FILES numberhub.toml DESTINATION /etc/numberhub COMPONENT service EXCLUDE_FROM_ALL)
install(FILES numberhub.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_COMPONENTS_ALL server service)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The numberhub maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Hands out unique numbers to game servers")
set(CPACK_PACKAGE_DESCRIPTION "A server that gives each object a number, and remembers who holds it.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_DEPENDS adduser)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)
include(CPack)
