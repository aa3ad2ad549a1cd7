cufault_optimise(-O2) # Every launch of a user's program runs this code.

# The session, its services, and each tool's shim half: all that unit tests can link.
add_library(cufault_shim_core OBJECT
  allocation_table.cpp
  allocator.cpp
  device_code.cpp
  downloads.cpp
  driver.cpp
  hang_probe.cpp
  kernel_table.cpp
  log_writer.cpp
  origin_table.cpp
  python_frames.cpp
  session.cpp
  site_table.cpp
  stack.cpp
  stack_table.cpp
  stream_table.cpp
)
cufault_public_headers(cufault_shim_core PUBLIC)
# Or the compiler could inline no function that another library might replace.
set_target_properties(cufault_shim_core PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(cufault_shim_core PUBLIC cufault::intercept cufault::system CUDA::toolkit)

# The shim needs the real driver under another name, which is a link at run time. This empty
# library only puts that name into it, and is not installed.
file(CONFIGURE OUTPUT placeholder.cpp CONTENT "")
add_library(cufault_driver_placeholder SHARED "${CMAKE_CURRENT_BINARY_DIR}/placeholder.cpp")
set_target_properties(cufault_driver_placeholder PROPERTIES OUTPUT_NAME cufault-driver)

add_library(cufault_shim MODULE
  entries/contexts.cpp
  entries/copies.cpp
  entries/forwarders.cpp
  entries/graphs.cpp
  entries/loader.cpp
  entries/memory.cpp
  entries/requests.cpp
  entries/work.cpp
)
include(entries/forwarders.cmake)
# It defines the same symbols as the other files, weakly.
set_source_files_properties(entries/forwarders.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(cufault_shim SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_link_libraries(cufault_shim PRIVATE cufault_shim_core cufault_driver_placeholder)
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
