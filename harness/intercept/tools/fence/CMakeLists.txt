cufault_add_tool(fence HOST command.cpp SHIM shim/fence.cpp shim/guarded_pages.cpp)
