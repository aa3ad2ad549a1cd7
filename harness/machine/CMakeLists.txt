cufault_add_library(machine
  device.cpp
  driver.cpp
  scheduler.cpp
  suites.cpp
  survey.cpp
  xid_watch.cpp
)
target_link_libraries(cufault_machine PUBLIC cufault::execute cufault::record)
