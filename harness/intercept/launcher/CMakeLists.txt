cufault_add_library(launcher
  frame_names.cpp
  inject.cpp
  program.cpp
  program_json.cpp
  program_run.cpp
  program_text.cpp
  shim_folder.cpp
  site_text.cpp
)
target_link_libraries(cufault_launcher PUBLIC cufault::intercept cufault::machine PRIVATE cufault_elfutils)
