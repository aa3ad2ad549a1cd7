add_executable(cufault
  audit.cpp
  bench.cpp
  completer.cpp
  completion.cpp
  diff.cpp
  diff_flags.cpp
  doctor.cpp
  explain.cpp
  fleet.cpp
  fuzz.cpp
  labels.cpp
  list.cpp
  main.cpp
  outputs.cpp
  report.cpp
  run.cpp
  shake.cpp
  sweep.cpp
  targets.cpp
  tools.cpp
  trace.cpp
)
target_link_libraries(cufault PRIVATE
  cufault::compare cufault::diagnose cufault::fuzz cufault::run cufault_tools CLI11::CLI11
)
add_dependencies(cufault cufault_shim)
cufault_install_program(cufault bin)
add_subdirectory(shells)
