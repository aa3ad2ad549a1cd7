cufault_optimise(-O3) # It reads logs and label files of gigabytes.

cufault_add_library(diagnose compatibility.cpp inputs.cpp prose.cpp unpack.cpp)
target_link_libraries(cufault_diagnose
  PUBLIC cufault::machine cufault::unpack
  PRIVATE cufault_elfutils cufault_png cufault_re2
)

# The commands share no private names, so each is a translation unit of its own.
set_target_properties(cufault_diagnose PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(folder IN ITEMS audit doctor explain labels)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  target_sources(cufault_diagnose PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()
add_subdirectory(probe)

# `labels` runs this with any Python that has pyarrow, so a tarball needs it too.
set(script "${PROJECT_SOURCE_DIR}/python/cufault/arrow_labels.py")
configure_file("${script}" "${PROJECT_BINARY_DIR}/libexec/cufault/arrow_labels.py" COPYONLY)
install(FILES "${script}" DESTINATION libexec/cufault)
