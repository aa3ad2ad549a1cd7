cufault_add_tool(fence
  HOST command.cpp report.cpp
  SHIM
    shim/fault_tracker.cpp shim/fence.cpp shim/fence_allocator.cpp shim/guarded_pages.cpp
    shim/redzones.cpp
)
