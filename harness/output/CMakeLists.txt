cufault_add_library(output case_text.cpp console.cpp junit.cpp)
target_link_libraries(cufault_output
  PUBLIC cufault::record
  PRIVATE fmt::fmt-header-only cufault_pugixml
)
