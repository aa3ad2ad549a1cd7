cufault_add_tool(count HOST command.cpp SHIM shim.cpp)
