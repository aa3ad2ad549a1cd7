cufault_add_library(launcher
  frame_names.cpp
  module_symbols.cpp
  program.cpp
  program_json.cpp
  program_run.cpp
  shim_folder.cpp
  site_text.cpp
  tool_command.cpp
  tool_junit.cpp
  tool_run.cpp
  tool_text.cpp
)
target_link_libraries(cufault_launcher PUBLIC cufault::intercept cufault::machine PRIVATE cufault_elfutils)
