cufault_add_library(output
  bench_text.cpp
  case_text.cpp
  change_text.cpp
  console.cpp
  diff_markdown.cpp
  diff_text.cpp
  fleet_text.cpp
  junit.cpp
  junit_document.cpp
  machine_text.cpp
  matrix_text.cpp
  program_text.cpp
  site_text.cpp
)
target_link_libraries(cufault_output
  PUBLIC cufault::compare
  PRIVATE fmt::fmt-header-only cufault_pugixml
)
