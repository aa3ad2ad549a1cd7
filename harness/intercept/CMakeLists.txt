include(preload.cmake)
include(tools.cmake)

add_subdirectory(protocol)
add_subdirectory(shim)
add_subdirectory(launcher)

add_subdirectory(tools/fence)
add_subdirectory(tools/inject)
add_subdirectory(tools/sweep)
add_subdirectory(tools/trace)
add_subdirectory(tools/shake)
