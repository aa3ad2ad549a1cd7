cufault_add_library(launcher
  bypass_watch.cpp program.cpp shim_folder.cpp symbolize.cpp tool_output.cpp tool_run.cpp
)
target_link_libraries(cufault_launcher PUBLIC cufault::intercept cufault::machine PRIVATE cufault_elfutils)

cufault_add_preload(follow follow/follow.cpp)
add_dependencies(cufault_launcher cufault_follow)

configure_file(python_startup.py "${PROJECT_BINARY_DIR}/libexec/cufault/python_startup.py" COPYONLY)
install(FILES python_startup.py DESTINATION libexec/cufault)
