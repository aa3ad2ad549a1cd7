cufault_add_library(runner device.cpp run.cpp scheduler.cpp suites.cpp)
target_link_libraries(cufault_runner PUBLIC cufault::execute cufault::record)
