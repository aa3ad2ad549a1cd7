# The libraries of the cufault program. All but pugixml are used as headers alone.

find_package(CLI11 2.1 REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(pugixml 1.11 REQUIRED)

# Distributions describe only the shared pugixml to CMake, which a bare node would not have.
find_library(CUFAULT_STATIC_PUGIXML libpugixml.a)
add_library(cufault_pugixml INTERFACE)
if(CUFAULT_STATIC_PUGIXML)
  target_link_libraries(cufault_pugixml INTERFACE "${CUFAULT_STATIC_PUGIXML}")
  target_include_directories(cufault_pugixml SYSTEM INTERFACE
    "$<TARGET_PROPERTY:pugixml::pugixml,INTERFACE_INCLUDE_DIRECTORIES>"
  )
else()
  message(WARNING "No libpugixml.a: a package of this build will need pugixml on the node")
  target_link_libraries(cufault_pugixml INTERFACE pugixml::pugixml)
endif()
