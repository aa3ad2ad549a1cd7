cufault_add_library(base
  flag_values.cpp
  function_name.cpp
  index3.cpp
  message.cpp
  redaction.cpp
  replies.cpp
  secret_patterns.cpp
  selection.cpp
  text.cpp
)
cufault_export(base IN base HEADERS index3.hpp names.hpp)
