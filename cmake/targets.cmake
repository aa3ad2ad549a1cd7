# The shape that cufault's own targets share.

include(GNUInstallDirs)

# A folder's headers are in its include/, so a target sees only those of the targets it links.
function(cufault_public_headers target scope)
  target_include_directories(${target} ${scope}
    "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
  )
endfunction()

function(cufault_add_library name)
  add_library(cufault_${name} STATIC ${ARGN})
  add_library(cufault::${name} ALIAS cufault_${name})
  cufault_public_headers(cufault_${name} PUBLIC)
  target_compile_features(cufault_${name} PUBLIC cxx_std_20)
endfunction()

# cufault_export(<name> IN <component> [HEADERS <file>...]) installs cufault::<name> for
# find_package(), with all of this folder's headers. An internal library gives HEADERS: the files of
# include/cufault/<name>/ that a public header reaches, if any.
function(cufault_export name in component)
  if(NOT TARGET cufault::${name})
    add_library(cufault::${name} ALIAS cufault_${name})
  endif()
  set_target_properties(cufault_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS cufault_${name} EXPORT cufault-${component})
  if(NOT "HEADERS" IN_LIST ARGN)
    install(DIRECTORY include/ TYPE INCLUDE)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" HEADERS)
  foreach(header IN LISTS arg_HEADERS)
    install(FILES include/cufault/${name}/${header}
      DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/cufault/${name}"
    )
  endforeach()
endfunction()

# Puts a program at the same place in the build and in the installation, and links it so that it
# needs no more of a node than the C library.
function(cufault_install_program target folder)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}"
    BUILD_WITH_INSTALL_RPATH ON
  )
  cufault_link_statically(${target})
  install(TARGETS ${target} RUNTIME DESTINATION ${folder})
endfunction()

function(cufault_link_statically target)
  if(NOT CUFAULT_SANITIZE) # The sanitizers' runtimes bring the shared C++ library.
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endfunction()
