# The files behind find_package(cufault), the tarball and the wheel.

include(CMakePackageConfigHelpers)

# Not under CMAKE_INSTALL_LIBDIR, so that the catalogue's CTest file finds it on every distribution.
set(config_folder lib/cmake/cufault)

foreach(component IN ITEMS core base ops suite gtest bench recovery metrics)
  if(TARGET cufault_${component})
    install(EXPORT cufault-${component} NAMESPACE cufault:: DESTINATION ${config_folder})
  endif()
endforeach()
configure_package_config_file(cmake/cufault-config.cmake.in cufault-config.cmake
  INSTALL_DESTINATION ${config_folder}
)
write_basic_package_version_file(cufault-config-version.cmake COMPATIBILITY SameMajorVersion)
install(
  FILES
    "${PROJECT_BINARY_DIR}/cufault-config.cmake"
    "${PROJECT_BINARY_DIR}/cufault-config-version.cmake"
    cmake/cufault-add-suite.cmake
    cmake/cufault-discover.cmake
  DESTINATION ${config_folder}
)
include(cmake/licences.cmake)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
if(CUFAULT_BUILD_PROGRAM)
  install(DIRECTORY examples/slurm DESTINATION share/cufault USE_SOURCE_PERMISSIONS)
  # For pip to install from: `cufault report` says so when it is needed.
  install(DIRECTORY reports DESTINATION share/cufault
    PATTERN baselines EXCLUDE
    PATTERN __pycache__ EXCLUDE
  )
endif()

if(SKBUILD)
  # Only pyproject.toml asks for this component, so the same build can also make a tarball.
  set(wheel_only
    DESTINATION "${SKBUILD_DATA_DIR}/${config_folder}" COMPONENT wheel EXCLUDE_FROM_ALL
  )
  install(FILES cmake/wheel-config.cmake RENAME cufault-config.cmake ${wheel_only})
  install(FILES "${PROJECT_BINARY_DIR}/cufault-config-version.cmake" ${wheel_only})
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES OFF) # A failure's child command is meant for a debugger.
  set(CPACK_PACKAGE_FILE_NAME
    "cufault-${PROJECT_VERSION}-cuda${CUDAToolkit_VERSION_MAJOR}-${CMAKE_SYSTEM_PROCESSOR}"
  )
  include(CPack)
endif()
