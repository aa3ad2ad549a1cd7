add_library(cufault_overlay MODULE
  changes.cpp
  directory_calls.cpp
  file_calls.cpp
  process_calls.cpp
  view.cpp
)
target_compile_features(cufault_overlay PRIVATE cxx_std_20)
target_include_directories(cufault_overlay PRIVATE ../include)
target_link_libraries(cufault_overlay PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
# It is loaded into shells and every other child, so it can have no sanitizer. dlopen() needs the
# tail call that -O2 makes. A guard of a static would call syscall(), which is defined here.
target_compile_options(cufault_overlay PRIVATE
  -O2 -fno-sanitize=all -fno-threadsafe-statics -U_FORTIFY_SOURCE
)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(cufault_overlay PRIVATE
  -fno-sanitize=all -static-libstdc++ -static-libgcc
  LINKER:--exclude-libs,ALL "LINKER:--version-script,${exports}"
)
set_target_properties(cufault_overlay PROPERTIES
  OUTPUT_NAME overlay
  PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/cufault"
  LINK_DEPENDS "${exports}"
)
install(TARGETS cufault_overlay LIBRARY DESTINATION libexec/cufault)
