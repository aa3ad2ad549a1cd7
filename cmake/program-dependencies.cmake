# The libraries of the cufault program. Each is linked statically if it can be, or is headers alone.

find_package(CLI11 2.1 QUIET)
cufault_require(CLI11_FOUND libcli11-dev)
find_package(fmt 8 QUIET)
cufault_require(fmt_FOUND libfmt-dev)
find_package(PkgConfig QUIET)
cufault_require(PKG_CONFIG_FOUND pkg-config)

# The Debian package of each library that the modules below may link.
set(cufault_package_of_bz2 libbz2-dev)
set(cufault_package_of_elf libelf-dev)
set(cufault_package_of_lzma liblzma-dev)
set(cufault_package_of_nettle nettle-dev)
set(cufault_package_of_zstd libzstd-dev)

# Makes `target` the static form of a library. Only pkg-config says what that form needs.
# It cannot while the library is missing, so further arguments say what Debian's build needs.
function(cufault_find_static target module package)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(${target} QUIET ${module})
  endif()
  cufault_require(${target}_FOUND ${package})
  if(NOT ${target}_FOUND)
    set(${target}_STATIC_LIBRARIES ${ARGN})
  endif()
  list(FILTER ${target}_STATIC_LIBRARIES EXCLUDE REGEX "^(atomic|dl|m|pthread|rt|stdc\\+\\+)$")
  # These serve only parts of libarchive that cufault does not call.
  list(FILTER ${target}_STATIC_LIBRARIES EXCLUDE REGEX "^(acl|lz4|xml2)$")
  foreach(name IN LISTS ${target}_STATIC_LIBRARIES)
    set(files lib${name}.a ${name})
    # The archives of elfutils 0.192, which Debian 13 has, lack functions that they call:
    # https://sourceware.org/bugzilla/show_bug.cgi?id=32293
    if(name MATCHES "^(dw|elf)$" AND ${target}_VERSION VERSION_EQUAL 0.192)
      set(files ${name})
    endif()
    find_library(CUFAULT_LIBRARY_${name} NAMES ${files} HINTS ${${target}_STATIC_LIBRARY_DIRS})
    if(DEFINED cufault_package_of_${name})
      cufault_require(CUFAULT_LIBRARY_${name} ${cufault_package_of_${name}})
    else()
      cufault_require(CUFAULT_LIBRARY_${name} ${package})
    endif()
    list(APPEND archives "${CUFAULT_LIBRARY_${name}}")
  endforeach()
  list(JOIN archives "," archives)
  add_library(${target} INTERFACE)
  target_include_directories(${target} SYSTEM INTERFACE ${${target}_INCLUDE_DIRS})
  target_link_libraries(${target} INTERFACE
    "-Wl,--start-group,${archives},--end-group" Threads::Threads ${CMAKE_DL_LIBS}
  )
endfunction()

cufault_find_static(cufault_pugixml pugixml>=1.11 libpugixml-dev)
cufault_find_static(cufault_re2 re2 libre2-dev) # Its versions since 2023 also need parts of Abseil.
cufault_find_static(cufault_zlib zlib zlib1g-dev)
target_compile_definitions(cufault_zlib INTERFACE ZLIB_CONST) # Its input pointers are then const.

# elfutils reads ELF files, archives and DWARF. It is under the LGPL, so only the program links it,
# and nothing that users link into their own code.
cufault_find_static(cufault_elfutils libdw libdw-dev bz2 lzma zstd)
# Nettle is under the LGPL too.
cufault_find_static(cufault_libarchive libarchive libarchive-dev bz2 lzma nettle zstd)
cufault_find_static(cufault_png libpng libpng-dev)

# Distributions have fmt only as a shared library, so its formatting code is compiled here, once.
add_library(cufault_fmt STATIC "${CMAKE_CURRENT_LIST_DIR}/fmt.cpp")
target_link_libraries(cufault_fmt PRIVATE fmt::fmt-header-only)
target_include_directories(cufault_fmt SYSTEM INTERFACE
  "$<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>"
)
target_compile_features(cufault_fmt PRIVATE cxx_std_20)
