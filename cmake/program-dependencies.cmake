# The libraries of the cufault program. Each is linked statically or used as headers alone.

find_package(CLI11 2.1 REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(pugixml 1.11 REQUIRED)

# Distributions have fmt only as a shared library, so its formatting code is compiled here, once.
add_library(cufault_fmt STATIC "${CMAKE_CURRENT_LIST_DIR}/fmt.cpp")
target_link_libraries(cufault_fmt PRIVATE fmt::fmt-header-only)
target_include_directories(cufault_fmt SYSTEM INTERFACE
  "$<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>"
)
target_compile_features(cufault_fmt PRIVATE cxx_std_20)

# Distributions describe only the shared pugixml to CMake, which a bare node would not have.
find_library(CUFAULT_STATIC_PUGIXML libpugixml.a)
add_library(cufault_pugixml INTERFACE)
if(CUFAULT_STATIC_PUGIXML)
  target_link_libraries(cufault_pugixml INTERFACE "${CUFAULT_STATIC_PUGIXML}")
  target_include_directories(cufault_pugixml SYSTEM INTERFACE
    "$<TARGET_PROPERTY:pugixml::pugixml,INTERFACE_INCLUDE_DIRECTORIES>"
  )
else()
  message(WARNING "No libpugixml.a: a package of this build will need pugixml on the node")
  target_link_libraries(cufault_pugixml INTERFACE pugixml::pugixml)
endif()

find_package(PkgConfig REQUIRED)

# Makes `target` the static form of a library that distributions describe only to pkg-config.
function(cufault_find_static target module)
  pkg_check_modules(${target} REQUIRED ${module})
  list(FILTER ${target}_STATIC_LIBRARIES EXCLUDE REGEX "^(atomic|dl|m|pthread|rt|stdc\\+\\+)$")
  foreach(name IN LISTS ${target}_STATIC_LIBRARIES)
    find_library(CUFAULT_LIBRARY_${name} NAMES lib${name}.a ${name}
      HINTS ${${target}_STATIC_LIBRARY_DIRS} REQUIRED
    )
    list(APPEND archives "${CUFAULT_LIBRARY_${name}}")
  endforeach()
  list(JOIN archives "," archives)
  add_library(${target} INTERFACE)
  target_include_directories(${target} SYSTEM INTERFACE ${${target}_INCLUDE_DIRS})
  target_link_libraries(${target} INTERFACE
    "-Wl,--start-group,${archives},--end-group" Threads::Threads ${CMAKE_DL_LIBS}
  )
endfunction()

cufault_find_static(cufault_re2 re2) # Its versions since 2023 also need parts of Abseil.
cufault_find_static(cufault_zlib zlib)
target_compile_definitions(cufault_zlib INTERFACE ZLIB_CONST) # Its input pointers are then const.

# elfutils reads ELF files, archives and DWARF. It is under the LGPL, so only the program links it,
# and nothing that users link into their own code.
cufault_find_static(cufault_elfutils libdw)
