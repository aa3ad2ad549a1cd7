cufault_add_tool(inject
  HOST command.cpp report.cpp
  SHIM shim/injector.cpp shim/on_request.cpp
  BOTH rule.cpp rule_syntax.cpp
  KERNELS shim/inject_kernels.cu
)
