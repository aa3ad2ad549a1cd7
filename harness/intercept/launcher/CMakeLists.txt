cufault_add_library(launcher program.cpp shim_folder.cpp symbolize.cpp tool_output.cpp tool_run.cpp)
target_link_libraries(cufault_launcher PUBLIC cufault::intercept cufault::machine PRIVATE cufault_elfutils)
