// The messages of the kernel module, nvidia-smi, the container toolkit and the fabric manager.

#include <cufault/errors/error_codes.hpp>

#include "symptoms.hpp"

namespace cufault::explain {

std::vector<Symptom> system_symptoms() {
  using enum CausedBy;
  return {
      // The driver.
      {.phrases = "Driver/library version mismatch|NVRM: API mismatch",
       .code = error_code::driver_mismatch},
      {.phrases = "Legacy drivers. Please|legacy Linux graphics drivers",
       .pattern = R"(supported through the NVIDIA (\d{2,3})\.\S{1,8} [Ll]egacy)",
       .advice = {"the driver is too new for this GPU",
                  "This driver has dropped the GPU's architecture, and ignores the GPU. Its last "
                  "branch is {}.",
                  "Install a driver of branch {}, with the proprietary kernel module, and hold it "
                  "back from upgrades. Use a CUDA version that it supports."},
       .topic = Topic::driver},
      {.phrases = "NVIDIA driver will ignore",
       .advice = {"the driver ignores a GPU", "This driver has dropped the GPU's architecture.",
                  "Install the legacy branch that the kernel log names: 580 for Maxwell, Pascal "
                  "and Volta, or 470 for Kepler."},
       .topic = Topic::driver,
       .caused_by = gpu_failure},
      {.phrases = "installed in this system is not supported by open",
       .advice =
           {"the open kernel module does not support this GPU",
            "The open module needs the GSP processor, which GPUs before Turing lack.",
            "Install the proprietary kernel module, of a branch that still supports the GPU."},
       .topic = Topic::driver},
      {.phrases = "requires use of the NVIDIA open kernel modules",
       .advice = {"this GPU needs the open kernel module",
                  "The proprietary module does not support Blackwell or later GPUs.",
                  "Install the driver's open variant, such as nvidia-open, and reboot."},
       .topic = Topic::driver},
      {.phrases = "installed in this system is not supported by the",
       .pattern = "NVRM",
       .advice = {"the driver does not support this GPU",
                  "The driver is older than the GPU, or the GPU is a virtual one that needs its "
                  "host's guest driver.",
                  "Install a driver whose list of supported products has this GPU."},
       .topic = Topic::driver},
      {.phrases = "The NVIDIA probe routine was not called for|NVRM: GPU is already bound to",
       .advice = {"another driver holds the GPU",
                  "nouveau or vfio-pci took the GPU before NVIDIA's module was loaded.",
                  "See which with `lspci -k`. Unless the GPU is meant for a virtual machine, "
                  "blacklist that module, rebuild the initramfs and reboot."},
       .topic = Topic::driver},
      {.phrases = "Key was rejected by service|Required key not available",
       .pattern = "nvidia",
       .advice = {"Secure Boot refused the kernel module",
                  "The module is not signed with a key that the firmware trusts.",
                  "Install the distribution's signed module, or enrol the DKMS key with mokutil."},
       .topic = Topic::driver},
      {.phrases = "RmInitAdapter failed",
       .advice = {"the driver could not start a GPU",
                  "The GPU did not come up. It may be lost or lack power, or the kernel module may "
                  "not suit it.",
                  "Act on any Xid before this line. Otherwise power-cycle the node, and check that "
                  "the driver supports this GPU: the newest need the open kernel module."},
       .topic = Topic::driver,
       .caused_by = gpu_failure},
      {.phrases = "couldn't communicate with the NVIDIA driver|"
                  "Unable to determine the device handle for GPU|nvml error: driver not loaded|"
                  "Failed to initialize NVML: Driver Not Loaded|NVRM: No NVIDIA GPU found",
       .advice = {"the driver cannot reach a GPU",
                  "The kernel module is not loaded, as after a kernel upgrade, or the GPU is lost.",
                  "Run `cufault doctor`, and give the kernel log to `cufault explain`."},
       .topic = Topic::driver,
       .caused_by = gpu_failure},

      // Containers.
      {.phrases = "Failed to initialize NVML: Unknown Error",
       .advice = {"a container has lost access to its GPU",
                  "The container's cgroup no longer allows the GPU's device files. This happens to "
                  "a running container when systemd reloads its units. In one that never had "
                  "access, the toolkit's no-cgroups setting is on.",
                  "Restart the container. To prevent it, request the GPU through CDI, or pass the "
                  "/dev/nvidia* files with --device, or use the cgroupfs driver. If nvidia-smi "
                  "fails on the host too, give the kernel log to `cufault explain`."},
       .topic = Topic::container,
       .caused_by = gpu_failure},
      {.phrases = "Failed to initialize NVML: Insufficient Permissions|"
                  "Failed to initialize NVML: GPU access blocked by the operating system",
       .advice = {"the process may not open the GPU",
                  "The permissions of /dev/nvidia*, SELinux or the container's rules deny access.",
                  "Add the user to the group that owns those files. With Podman under SELinux, "
                  "pass --security-opt label=disable."},
       .topic = Topic::container},
      {.phrases = "unsatisfied condition: cuda>=",
       .pattern = R"(cuda>=(\d{1,2}\.\d{1,2}))",
       .advice = {"the image needs a newer driver",
                  "The image asks for CUDA {}, which the host's driver does not support.",
                  "Upgrade the host's driver, or use an image with an older CUDA. nvidia-smi shows "
                  "the newest CUDA that the driver supports.",
                  "init/driver_older_than_runtime"},
       .topic = Topic::container},
      {.phrases = "could not select device driver|unknown or invalid runtime name: nvidia|"
                  "Unknown runtime specified nvidia|no runtime for \"nvidia\" is configured|"
                  "failed to discover GPU vendor from CDI",
       .pattern = "(?i)gpu|nvidia",
       .advice = {"the container engine has no NVIDIA runtime",
                  "The NVIDIA Container Toolkit is not installed, or the engine is not configured "
                  "to use it.",
                  "Install nvidia-container-toolkit, run `nvidia-ctk runtime configure` for the "
                  "engine, and restart the engine."},
       .topic = Topic::container},
      {.phrases = "unresolvable CDI devices",
       .pattern = "nvidia",
       .advice = {"no CDI specification has this GPU",
                  "The specification was never generated, or is from before a change of driver or "
                  "GPUs.",
                  "Run `nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml`, and compare the "
                  "name with `nvidia-ctk cdi list`."},
       .topic = Topic::container},
      {.phrases = "nvidia-container-cli: device error",
       .advice =
           {"the container asks for a GPU that the host lacks",
            "An index or a UUID in --gpus or NVIDIA_VISIBLE_DEVICES names no GPU, or that GPU "
            "is lost.",
            "Compare it with `nvidia-smi -L` on the host."},
       .topic = Topic::container,
       .caused_by = gpu_failure},
      {.phrases = "nvidia-container-cli: mount error|nvidia-container-cli: ldcache error",
       .advice = {"the driver's files could not be put into the container",
                  "The image has its own copy of the driver's libraries, or the container toolkit "
                  "does not suit the host's cgroups or driver.",
                  "Remove libcuda and libnvidia-* from the image, and upgrade the container "
                  "toolkit."},
       .topic = Topic::container},
      {.phrases = "nvidia-container-cli: initialization error|"
                  "nvidia-container-cli: detection error|nvidia-container-cli: container error",
       .advice = {"the container toolkit could not use the host's driver",
                  "The driver is not installed or not working on the host, or the engine runs "
                  "where it cannot see it, as Docker from a snap does.",
                  "Run `cufault doctor` on the host."},
       .topic = Topic::container,
       .caused_by = any_error},
      {.phrases = "The NVIDIA Driver was not detected",
       .advice = {"the container was started without a GPU",
                  "No driver was mounted into the container.",
                  "Start it with --gpus all, or request nvidia.com/gpu for the pod.",
                  "init/no_driver"},
       .topic = Topic::container},
      {.phrases = "This might be caused by insufficient shared memory (shm)|"
                  "dataloader's workers are out of shared memory",
       .advice = {"the DataLoader ran out of shared memory",
                  "Its workers pass batches through /dev/shm, which is too small or full. A "
                  "container has 64 MB of it by default.",
                  "Start the container with a larger --shm-size, or use fewer workers."}},

      // The fabric manager.
      {.phrases = "don't match with driver version",
       .pattern = "(?i)fabric ?manager",
       .advice = {"the fabric manager is not of the driver's version",
                  "The fabric manager starts only with exactly the driver's version, and one of "
                  "the two was upgraded alone. Without it, CUDA does not start on a node with "
                  "NVSwitches.",
                  "Install the nvidia-fabricmanager package of the driver version that the line "
                  "names, start its service, and hold both packages back from upgrades."},
       .topic = Topic::fabric},
      {.phrases = "request to query NVSwitch device information from NVSwitch driver failed",
       .advice = {"the fabric manager found no NVSwitch",
                  "The node has no NVSwitches, or a virtual machine was not given them.",
                  "Only HGX and DGX boards need the fabric manager, so elsewhere disable its "
                  "service. On those, check that lspci lists the switches."},
       .topic = Topic::fabric},
      {.phrases = "don't match with any supported system topology",
       .advice = {"the fabric manager does not know this topology",
                  "An NVSwitch or a GPU is missing, or only some were given to a virtual machine.",
                  "Count them with lspci. If one is missing, power-cycle the node and tell the "
                  "vendor."},
       .topic = Topic::fabric},
      {.phrases =
           "nvidia-fabricmanager.service: Failed with result|"
           "Failed to start NVIDIA fabric manager|Job for nvidia-fabricmanager.service failed|"
           "Failed to start nvidia-fabricmanager",
       .advice = {"the fabric manager failed",
                  "The fabric manager is not running, so CUDA does not start on a node with "
                  "NVSwitches. Most often its version is not the driver's.",
                  "Give `journalctl -u nvidia-fabricmanager` and /var/log/fabricmanager.log to "
                  "`cufault explain`."},
       .topic = Topic::fabric,
       .caused_by = gpu_failure},
  };
}

}  // namespace cufault::explain
