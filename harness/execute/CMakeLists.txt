cufault_add_library(execute gpu_watch.cpp run_case.cpp suite_client.cpp)
target_link_libraries(cufault_execute PUBLIC cufault::model cufault::system)
cufault_export(execute IN suite HEADERS)
