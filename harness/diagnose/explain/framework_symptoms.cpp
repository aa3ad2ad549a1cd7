// The messages of PyTorch, Triton, TensorRT and ONNX Runtime.

#include <cufault/errors/error_codes.hpp>

#include "symptoms.hpp"

namespace cufault::explain {

std::vector<Symptom> framework_symptoms() {
  using enum CausedBy;
  return {
      // PyTorch.
      {.phrases = "CUDA out of memory",
       .code = error_code::out_of_memory,
       .details = Details::memory},
      {.phrases = "Cannot re-initialize CUDA in forked subprocess",
       .advice = {"CUDA in a forked process",
                  "The process was forked after its parent had used CUDA, as a DataLoader's "
                  "workers are.",
                  "Start workers with spawn, or keep CUDA out of them and out of the parent until "
                  "they are forked.",
                  "init/fork_after_cuda"},
       .code = 3},
      {.phrases = "Expected all tensors to be on the same device, but",
       .advice = {"an operation got tensors on different devices",
                  "One input is on the CPU or on another GPU. Often it is a new tensor, or one "
                  "that a module holds without registering it as a parameter or a buffer.",
                  "Move it with .to(device), and keep the result. Create new tensors with the "
                  "device of an input."}},
      {.phrases = "on a CUDA device but torch.cuda.is_available() is False",
       .advice = {"a checkpoint from a GPU is loaded without one",
                  "The file holds CUDA tensors, and this process sees no GPU.",
                  "Pass map_location='cpu' to torch.load. If there should be a GPU, run `cufault "
                  "doctor`."},
       .caused_by = any_error},
      {.phrases = "FlashAttention only supports Ampere GPUs or newer|"
                  "Bfloat16 is only supported on GPUs with compute capability",
       .advice = {"the GPU is too old for this kernel",
                  "The kernel needs compute capability 8.0 or later.",
                  "Use fp16, and another attention implementation such as PyTorch's own."}},
      {.phrases = "No available memory for the cache blocks|"
                  "is less than desired GPU memory utilization|"
                  "which is larger than the available KV cache memory|"
                  "maximum number of tokens that can be stored in KV cache",
       .advice = {"vLLM has too little memory for its cache",
                  "The weights, or other processes, leave too little of the GPU's memory.",
                  "Lower max_model_len, change gpu_memory_utilization as the line says, or spread "
                  "the model over more GPUs."}},

      // Triton.
      {.phrases = "out of resource: shared memory, Required:",
       .advice = {"a kernel needs more shared memory than the GPU has",
                  "The kernel's tiles were sized for a GPU with more shared memory.",
                  "Use smaller blocks or fewer stages.", "resources/shared_memory_of_larger_gpu"}},
      {.phrases = "out of resource: threads, Required:|out of resource: tensor memory, Required:",
       .advice = {"a Triton kernel needs more than a block can have",
                  "The kernel's tiles or its number of warps are too large for this GPU.",
                  "Use smaller blocks, fewer stages or fewer warps."}},
      {.phrases = "cannot be accessed from Triton (cpu tensor?)",
       .advice = {"a Triton kernel got a tensor that is not on the current GPU",
                  "The tensor is on the CPU, or on another GPU than the current one. Triton "
                  "launches on the current device, wherever its arguments are.",
                  "Check that argument's device, and launch inside `with "
                  "torch.cuda.device(x.device)`. Weights that are offloaded to the CPU must be "
                  "moved first.",
                  "peers/worker_starts_on_device_0"}},
      {.phrases = "not supported in this architecture. The supported fp8 dtypes|"
                  "fp8e4nv data type is not supported on CUDA arch",
       .advice =
           {"the GPU lacks this fp8 type",
            "Triton's fp8e4nv, which is float8_e4m3fn, needs compute capability 8.9 or later.",
            "Use fp8 e5m2 or a 16-bit type, or a model that is quantized in another way."},
       .topic = Topic::triton},
      {.phrases = "is not defined for option 'gpu-name'",
       .advice = {"this ptxas does not know the architecture",
                  "The ptxas that was run is older than the GPU, or has dropped it. Triton and JAX "
                  "run their own copy.",
                  "Upgrade the package that brought it. For Triton, TRITON_PTXAS_PATH can name a "
                  "newer toolkit's ptxas."},
       .topic = Topic::triton},
      {.phrases = "Failed to find C compiler. Please specify via CC",
       .advice = {"Triton found no C compiler",
                  "Triton compiles a small launcher at run time, and runtime images have no "
                  "compiler.",
                  "Install gcc and Python's headers, or set CC."},
       .topic = Topic::triton},
      {.phrases = "libcuda.so cannot found|cannot find -lcuda",
       .pattern = R"(cannot found|-lcuda\b)",
       .advice = {"libcuda was not found for linking",
                  "The linker needs a file named libcuda.so. Containers often have only "
                  "libcuda.so.1, or have it in a folder that ldconfig does not know.",
                  "Add the toolkit's lib64/stubs to LIBRARY_PATH, never to LD_LIBRARY_PATH. For "
                  "Triton, run ldconfig on the driver's folder, or set TRITON_LIBCUDA_PATH."},
       .topic = Topic::triton},
      {.phrases = "0 active drivers ([]). There should only be one",
       .advice = {"Triton sees no GPU",
                  "The process has no GPU, or its PyTorch is a build without CUDA.",
                  "Check torch.cuda.is_available(), and run `cufault doctor` where the program "
                  "runs."},
       .caused_by = any_error},
      {.phrases = "Internal Triton PTX codegen error|RuntimeError: PassManager::run failed",
       .advice =
           {"Triton could not compile a kernel",
            "The compiler failed, usually on a type or an instruction that this GPU or this "
            "version of Triton lacks. Its own message is on the process's standard error.",
            "Use the Triton that PyTorch pins, and try fp16 for bf16 on a GPU before Ampere."},
       .topic = Topic::triton,
       .caused_by = any_error},

      // TensorRT.
      {.phrases = "engine plan file is generated on an incompatible device",
       .advice = {"the TensorRT engine is for another GPU",
                  "An engine runs only on GPUs of the compute capability that it was built on.",
                  "Rebuild the engine on this GPU, and keep one for each kind of GPU. From Ampere "
                  "on, a hardware compatibility level makes one engine serve several."},
       .topic = Topic::tensorrt},
      {.phrases = "Version tag does not match|"
                  "engine plan file is not compatible with this version of TensorRT",
       .advice = {"the engine is from another version of TensorRT",
                  "An engine loads only in the version of TensorRT that built it. trtexec and the "
                  "Python package may be of different versions.",
                  "Rebuild the engine with the TensorRT that loads it."},
       .topic = Topic::tensorrt},
      {.phrases = "Serialization assertion magicTagRead|Serialization assertion plan->header.magic|"
                  "Serialization assertion header.magicTag|(Magic tag does not match)|"
                  "Serialization assertion plan->header.size|Platform specific tag mismatch",
       .advice =
           {"the file is not an engine that this TensorRT can read",
            "It comes from another version or platform, is cut short, or is another kind of "
            "file, such as an ONNX model or an engine with an exporter's header before it.",
            "Rebuild the engine with the TensorRT that loads it, and read it in binary mode."},
       .topic = Topic::tensorrt},
      {.phrases = "getPluginCreator could not find plugin|Cannot find plugin:|"
                  "Cannot deserialize plugin since corresponding IPluginCreator not found|"
                  "Plugin not found, are the plugin name, version, and namespace correct",
       .pattern = "(?i)creator|TRT|Error Code|namespace",
       .advice = {"a TensorRT plug-in is not registered",
                  "The engine or the model uses a plug-in that the process has not loaded, or an "
                  "operator that TensorRT does not have.",
                  "Call initLibNvInferPlugins, and load the plug-in's library, before the engine."},
       .topic = Topic::tensorrt},
      {.phrases = "satisfy any optimization profile|Supplied binding dimension|"
                  "Static dimension mismatch while setting input shape",
       .advice =
           {"an input's shape is outside the engine's profile",
            "An engine accepts only shapes between the minimum and the maximum that it was "
            "built with.",
            "Split or pad the input, or rebuild the engine with a wider optimization profile."},
       .topic = Topic::tensorrt},
      {.phrases = "Could not find any implementation for node",
       .advice = {"TensorRT has no kernel for a layer",
                  "No tactic could run: the workspace or the free memory is too small, or this "
                  "version does not support the layer's types on this GPU.",
                  "Raise the workspace limit, lower the largest shape, or try a newer TensorRT."},
       .topic = Topic::tensorrt,
       .caused_by = lost_context_or_memory},
      {.phrases = "is not supported by this TensorRT release",
       .advice = {"this TensorRT does not support the GPU",
                  "The release is older than the GPU, or has dropped its architecture.",
                  "Install a release whose support matrix has this compute capability."},
       .topic = Topic::tensorrt},
      {.phrases = "dynamic or shape inputs, but no optimization profile",
       .advice = {"the network needs an optimization profile",
                  "An input has a dynamic dimension, and the builder was not told its range.",
                  "Add a profile, or give trtexec --minShapes, --optShapes and --maxShapes."},
       .topic = Topic::tensorrt},
      {.phrases = "Error Code 3: API Usage Error",
       .advice =
           {"TensorRT refused a call",
            "The condition in the line does not hold. Often a tensor's address or an input's "
            "shape was not set before the engine was run.",
            "Set the address of every input and output, and the shape of each dynamic input."},
       .topic = Topic::tensorrt,
       .caused_by = lost_context},
      {.phrases = "Error Code 1: Cask|Error Code 1: CuTensor",
       .advice = {"a TensorRT kernel could not run",
                  "An earlier kernel had faulted, a buffer is not device memory, or the current "
                  "context is not the one that loaded the engine, as when PyCUDA makes its own.",
                  "Load and run the engine in one context; with PyCUDA, import "
                  "pycuda.autoprimaryctx. Otherwise run under `compute-sanitizer`."},
       .caused_by = any_error,
       .may_hide_fault = true},
      {.phrases = "Engine deserialization failed|Deserialize the cuda engine failed",
       .advice = {"the TensorRT engine could not be loaded",
                  "The engine is from another version or GPU, or lacks a plug-in. TensorRT's "
                  "logger says which just before.",
                  "Rebuild the engine on this GPU, with the TensorRT that loads it."},
       .topic = Topic::tensorrt,
       .caused_by = any_error},

      // ONNX Runtime.
      {.phrases = "Failed to allocate memory for requested buffer of size|"
                  "is smaller than requested bytes of",
       .advice = {"ONNX Runtime's arena is out of memory",
                  "The arena could not grow: the inputs are too large, the arena has reached "
                  "gpu_mem_limit, or it has doubled until the GPU is full. The CPU provider's "
                  "arena prints the same about host memory.",
                  "Use a smaller batch or smaller inputs. Set the CUDA provider's "
                  "arena_extend_strategy to kSameAsRequested, and check its gpu_mem_limit."},
       .code = error_code::out_of_memory},
      {.phrases = "is not in available provider names",
       .pattern = "'(?:CUDA|Tensorrt)ExecutionProvider' is not",
       .advice = {"this ONNX Runtime was built without CUDA",
                  "The package for CPUs is installed, or has overwritten onnxruntime-gpu, so the "
                  "model runs on the CPU.",
                  "Uninstall both onnxruntime and onnxruntime-gpu, and install only the latter."}},
      {.phrases =
           "Failed to create CUDAExecutionProvider|Failed to create TensorrtExecutionProvider|"
           "CUDA_PATH is set but CUDA|LoadLibrary failed with error 126",
       .pattern = "(?i)cuda|tensorrt",
       .advice = {"ONNX Runtime could not start its GPU provider",
                  "A CUDA, cuDNN or TensorRT library of the major version that this build needs is "
                  "not installed or not on the library path. The model may then run on the CPU.",
                  "Install the versions that this ONNX Runtime was built for. If PyTorch has them, "
                  "import it first, or call onnxruntime.preload_dlls()."},
       .topic = Topic::library,
       .caused_by = any_error},
  };
}

}  // namespace cufault::explain
