cufault_add_tool(fence
  HOST command.cpp device_lines.cpp fence_log.cpp findings.cpp report.cpp
  SHIM
    shim/aligned_textures.cpp shim/check_groups.cpp
    shim/check_queue.cpp shim/core_dump.cpp shim/core_dump_watch.cpp
    shim/coverage.cpp shim/fault_report.cpp shim/fault_tracker.cpp shim/fault_watch.cpp
    shim/fence.cpp shim/fence_allocator.cpp shim/graph_table.cpp shim/guarded_pages.cpp
    shim/pool_evidence.cpp shim/redzones.cpp shim/slot_audit.cpp shim/slot_cache.cpp
    shim/slot_factory.cpp shim/slot_table.cpp shim/stream_marks.cpp shim/work_tracker.cpp
  KERNELS shim/fence_kernels.cu
)
target_link_libraries(cufault_fence PRIVATE cufault_elfutils)
