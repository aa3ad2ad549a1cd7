cufault_add_tool(inject
  HOST command.cpp SHIM shim/injector.cpp BOTH rule.cpp KERNELS shim/inject_kernels.cu
)
