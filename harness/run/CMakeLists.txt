cufault_add_library(run
  case_text.cpp
  console.cpp
  detectors.cpp
  fence_detector.cpp
  junit.cpp
  list_json.cpp
  matrix.cpp
  matrix_text.cpp
  run.cpp
  run_json.cpp
  sanitizer.cpp
  sanitizer_xml.cpp
)
target_link_libraries(cufault_run PUBLIC cufault::fence)
