# Builds for glibc 2.28, with what scripts/toolchain.sh has put in build/toolchain.

get_filename_component(toolchain "${CMAKE_CURRENT_LIST_DIR}/../build/toolchain" ABSOLUTE)
set(CMAKE_CXX_COMPILER "${toolchain}/bin/${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu-g++")
set(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CXX_COMPILER}")
foreach(kind IN ITEMS EXE MODULE SHARED) # As the linkers of distributions do.
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -Wl,--enable-new-dtags)
endforeach()

set(static "${toolchain}/static")
set(multiarch "${static}/usr/lib/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu")
set(CMAKE_PREFIX_PATH "${static}/usr" "${toolchain}")
set(CMAKE_LIBRARY_PATH "${multiarch}")
set(CMAKE_FIND_USE_CMAKE_ENVIRONMENT_PATH OFF)
set(PKG_CONFIG_USE_CMAKE_PREFIX_PATH OFF)
set(ENV{PKG_CONFIG_PATH} "")
set(ENV{PKG_CONFIG_LIBDIR} "${multiarch}/pkgconfig")
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${static}")

set(CUFAULT_CXX_RUNTIME "${toolchain}/runtime")
set(CUFAULT_NOTICES "${toolchain}/notices")
