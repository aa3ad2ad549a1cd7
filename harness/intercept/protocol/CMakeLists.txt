cufault_add_library(intercept call_site.cpp shim_log.cpp shim_plan.cpp)
target_link_libraries(cufault_intercept PUBLIC cufault::model)
