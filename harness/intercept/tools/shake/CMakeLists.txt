cufault_add_tool(shake
  HOST
    explanations.cpp investigation.cpp perturbation.cpp reference.cpp shake_command.cpp
    shake_state.cpp values.cpp variation_judge.cpp
  SHIM
    shim/deferred_call.cpp shim/disturbances.cpp shim/hold_queue.cpp shim/host_watch.cpp
    shim/serial_runner.cpp shim/shaker.cpp shim/value_writer.cpp
  KERNELS shim/shake_kernels.cu
)
target_link_libraries(cufault_shake PUBLIC cufault::trace)
