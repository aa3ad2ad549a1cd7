# cufault_add_preload(<name> <source>...) builds libexec/cufault/<name>.so, a library that replaces
# functions of the C library in a user's program.
function(cufault_add_preload name)
  set(target cufault_${name})
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  add_library(${target} MODULE ${ARGN})
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_include_directories(${target} PRIVATE "${here}/launcher/include" "${here}/protocol/include")
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
  # It is loaded into shells and every other child, so it can have no sanitizer. dlopen() needs the
  # tail call that -O2 makes. A guard of a static would call syscall(), which the overlay defines.
  # The two macros keep the C library's headers from defining open() or stat() inline.
  target_compile_options(${target} PRIVATE
    -O2 -fno-sanitize=all -fno-threadsafe-statics -U_FORTIFY_SOURCE -D__NO_INLINE__
  )
  target_link_options(${target} PRIVATE
    -fno-sanitize=all -static-libstdc++ -static-libgcc
    LINKER:--exclude-libs,ALL "LINKER:--version-script,${here}/preload.map"
  )
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name}
    PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/cufault"
    LINK_DEPENDS "${here}/preload.map"
  )
  install(TARGETS ${target} LIBRARY DESTINATION libexec/cufault)
endfunction()
