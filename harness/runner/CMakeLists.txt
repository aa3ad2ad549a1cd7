cufault_add_library(runner
  bench.cpp
  bench_selection.cpp
  device.cpp
  driver.cpp
  run.cpp
  sanitizer.cpp
  sanitizer_xml.cpp
  scheduler.cpp
  suites.cpp
  survey.cpp
  xid_watch.cpp
)
target_link_libraries(cufault_runner PUBLIC cufault::execute cufault::record PRIVATE cufault_pugixml)
