cufault_add_library(run
  console.cpp
  fence_detector.cpp
  junit.cpp
  listing.cpp
  matrix.cpp
  run.cpp
  run_json.cpp
  sanitizer.cpp
  sanitizer_xml.cpp
  shake_detector.cpp
)
target_link_libraries(cufault_run PUBLIC cufault::fence cufault::shake)
target_link_libraries(cufault_run PRIVATE cufault::ptx)
