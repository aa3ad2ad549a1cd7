add_executable(cufault_probe main.cpp)
target_include_directories(cufault_probe PRIVATE ../include)
set_target_properties(cufault_probe PROPERTIES OUTPUT_NAME probe)
target_link_libraries(cufault_probe PRIVATE cufault::model cufault::system CUDA::toolkit)
cufault_install_program(cufault_probe libexec/cufault)

target_sources(cufault_diagnose PRIVATE client.cpp)
add_dependencies(cufault_diagnose cufault_probe)
