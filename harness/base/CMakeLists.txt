cufault_add_library(base
  exit_code.cpp
  flag_values.cpp
  function_name.cpp
  index3.cpp
  message.cpp
  replies.cpp
  selection.cpp
  text.cpp
)
cufault_export(base IN base)
