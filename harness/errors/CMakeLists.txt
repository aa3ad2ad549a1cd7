cufault_add_library(errors
  device_assert.cpp
  error_class.cpp
  error_codes.cpp
  error_table.cpp
  xid.cpp
  xid_table.cpp
)
target_link_libraries(cufault_errors PUBLIC cufault::base)
cufault_export(errors IN base HEADERS device_assert.hpp error_class.hpp)
