include(GNUInstallDirs)

option(OWNERGUARD_BUNDLE "Install the shared libraries that do not come from the system beside the program" ON)

set(documents ${CMAKE_INSTALL_DOCDIR})
install(TARGETS ownerguard RUNTIME_DEPENDENCY_SET libraries)
install(FILES ${PROJECT_BINARY_DIR}/kubectl-ownerguard TYPE BIN)
install(DIRECTORY charts schemas examples DESTINATION ${CMAKE_INSTALL_DATADIR}/ownerguard USE_SOURCE_PERMISSIONS)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md SECURITY.md LICENSE DESTINATION ${documents})
install(DIRECTORY docs DESTINATION ${documents})

if(OWNERGUARD_BUNDLE)
  set(bundle ${CMAKE_INSTALL_LIBDIR}/ownerguard)
  file(RELATIVE_PATH way_to_bundle /${CMAKE_INSTALL_BINDIR} /${bundle})
  set_target_properties(ownerguard PROPERTIES INSTALL_RPATH "$ORIGIN/${way_to_bundle}")
  install(RUNTIME_DEPENDENCY_SET libraries DESTINATION ${bundle} POST_EXCLUDE_REGEXES "^(/usr)?/lib")
  # conda's compiler adds its own directory to the search path, ahead of ours.
  install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/ownerguard\"
                     NEW_RPATH \"$ORIGIN/${way_to_bundle}\")")

  # A conda package keeps its licence where it was unpacked.
  foreach(package cli11 fmt icu keyutils krb5 libboost-headers libcurl libnghttp2 libpsl libssh2 libzlib nlohmann_json
                  openssl prometheus-cpp reproc simdjson spdlog yaml yaml-cpp zstd)
    file(GLOB records ${CMAKE_PREFIX_PATH}/conda-meta/${package}-[0-9]*.json)
    foreach(record IN LISTS records)
      file(READ ${record} text)
      string(JSON unpacked ERROR_VARIABLE absent GET "${text}" extracted_package_dir)
      if(IS_DIRECTORY ${unpacked}/info/licenses)
        install(DIRECTORY ${unpacked}/info/licenses/ DESTINATION ${documents}/licenses/${package})
      endif()
    endforeach()
  endforeach()
  install(DIRECTORY ${CMAKE_PREFIX_PATH}/share/licenses/libstdc++ DESTINATION ${documents}/licenses OPTIONAL)
endif()

set(CPACK_GENERATOR TGZ)
string(TOLOWER ownerguard-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_PACKAGE_FILE_NAME)
include(CPack)
