cufault_add_library(intercept call_site.cpp shim_log.cpp)
target_link_libraries(cufault_intercept PUBLIC cufault::model)
