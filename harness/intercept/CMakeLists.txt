add_subdirectory(protocol)
add_subdirectory(shim)
add_subdirectory(launcher)
add_subdirectory(tools/sweep)
