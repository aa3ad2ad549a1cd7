# The shim needs the real driver under another name, which is a link at run time. This empty
# library only puts that name into it, and is not installed.
file(CONFIGURE OUTPUT placeholder.cpp CONTENT "")
add_library(cufault_driver_placeholder SHARED "${CMAKE_CURRENT_BINARY_DIR}/placeholder.cpp")
set_target_properties(cufault_driver_placeholder PROPERTIES OUTPUT_NAME cufault-driver)

add_library(cufault_shim MODULE
  driver.cpp
  entries/contexts.cpp
  entries/copies.cpp
  entries/lookup.cpp
  entries/memory.cpp
  entries/pointers.cpp
  entries/work.cpp
  fault_witness.cpp
  fence.cpp
  guarded_pages.cpp
  hang_probe.cpp
  harm.cpp
  injector.cpp
  journal.cpp
  kernel_names.cpp
  session.cpp
  site_list.cpp
  slack.cpp
  stack.cpp
)
target_link_libraries(cufault_shim PRIVATE
  cufault::intercept cufault::system CUDA::toolkit cufault_driver_placeholder
)
# Every launch of the program goes through several of these files.
set_target_properties(cufault_shim PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(cufault_shim PRIVATE
  LINKER:-soname,libcuda.so.1,-Bsymbolic,--no-as-needed,-z,nodelete
  "LINKER:--version-script,${exports}"
)
cufault_link_statically(cufault_shim)
# The file has another name than its soname, so that no loader finds it unasked.
set_target_properties(cufault_shim PROPERTIES
  OUTPUT_NAME shim
  PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/cufault"
  LINK_DEPENDS "${exports}"
  INSTALL_RPATH "$ORIGIN"
  BUILD_WITH_INSTALL_RPATH ON
)
install(TARGETS cufault_shim LIBRARY DESTINATION libexec/cufault)
