cufault_add_tool(trace
  HOST
    difference.cpp divergence.cpp matching.cpp non_finite.cpp repeatability.cpp trace.cpp
    trace_command.cpp trace_record.cpp wording.cpp
  SHIM
    shim/buffer_table.cpp shim/checksum_kernels.cpp shim/entry_writer.cpp
    shim/filling_allocator.cpp shim/graph_work.cpp shim/operation_queue.cpp
    shim/site_registry.cpp shim/stream_order.cpp shim/targets.cpp shim/tracer.cpp
    shim/unseen_writes.cpp
  KERNELS shim/trace_kernels.cu
)
target_link_libraries(cufault_trace PUBLIC cufault::sweep PRIVATE cufault_re2)
