#include <algorithm>
#include <array>
#include <vector>

#include <cufault/errors/xid_table.hpp>

// What each Xid means, and whether it takes a reset, follows NVIDIA's Xid catalogue.

namespace cufault {
namespace {

using enum Blame;

constexpr std::string_view fix_the_program =
    "Run the program that the line names under `compute-sanitizer`. The GPU needs nothing, unless "
    "programs that work on other GPUs cause this Xid on it too.";
constexpr std::string_view restart_and_watch =
    "Restart the program. If the Xid follows the program to other GPUs, run it under "
    "`compute-sanitizer`; if it stays with this GPU, run `dcgmi diag -r 3`.";
constexpr std::string_view reset_for_firmware =
    "Drain the GPU and reset it, or reboot the node. If it happens again, try the latest driver of "
    "the branch, and send NVIDIA the output of nvidia-bug-report.sh.";
constexpr std::string_view reset_for_hardware =
    "Drain the GPU and reset it, or reboot the node, then run `dcgmi diag -r 3`. If it happens "
    "again, have the vendor look at the GPU.";
constexpr std::string_view watch_the_hardware =
    "Work can continue. If it keeps happening, run `dcgmi diag -r 3` and tell the vendor.";
constexpr std::string_view report_if_repeated =
    "Restart the program if it failed. If it keeps happening, try the latest driver of the branch, "
    "and send NVIDIA the output of nvidia-bug-report.sh.";
constexpr std::string_view look_at_the_link =
    "Read `nvidia-smi nvlink -e` and the fabric manager's log, at both ends of the link. Reset the "
    "GPU if the line says fatal; if it happens again, have the link reseated.";

constexpr auto single_xids = std::to_array<XidFacts>({
    {8, unknown, "the GPU stopped making progress",
     "Work did not finish in time: a kernel that ran too long on a GPU with a display, or a fault "
     "of the driver or the GPU.",
     restart_and_watch},
    {13, program, "an exception in a kernel",
     "A kernel did something illegal, such as an access that is out of range or misaligned. This "
     "is nearly always the program's fault.",
     fix_the_program, "memory/misaligned_vector_store memory/shared_size_in_elements"},
    {31, program, "a page fault on the GPU",
     "A kernel or a copy used an address that is not mapped. This is nearly always the program's "
     "fault.",
     fix_the_program, "memory/null_write memory/host_pointer"},
    {43, program, "a program's work was stopped after its fault",
     "A program faulted, as by a failed assert, and the driver stopped its work. The GPU is "
     "healthy.",
     "Give that program's own log to `cufault explain`. The GPU needs nothing.",
     "labels/one_based memory/bounds_check_that_traps"},
    {44, driver, "a fault during a context switch",
     "The GPU faulted while it switched from one process to another.", report_if_repeated},
    {45, earlier_event, "clean-up of a process's work",
     "The driver removed a process's work, after another Xid or because the process was killed.",
     "Act on the Xid before it. If there is none and no process was killed, check the fabric "
     "manager."},
    {48, hardware, "an uncorrectable memory error",
     "Two bits of the GPU's memory were wrong at once, which ECC cannot correct.",
     "Drain the GPU and reset it, so that the bad row is replaced. Then see `nvidia-smi -q -d "
     "ECC,ROW_REMAPPER`, and tell the vendor of a failed remapping or an error in SRAM."},
    {54, hardware, "auxiliary power is not connected",
     "The board gets no power through its cables.",
     "Power the node off, and check the GPU's power cables."},
    {63, hardware, "a row of memory is pending remapping",
     "After an ECC error, the GPU marked a row or a page of its memory for replacement.",
     "Work can continue. Reset the GPU when it is next idle, which makes the replacement.", "",
     false},
    {64, hardware, "a row of memory could not be replaced",
     "The GPU failed to replace a bad row or page of its memory.",
     "Drain the GPU and reset it now, and tell the vendor: it may need replacing."},
    {69, unknown, "a class error in the graphics engine",
     "The GPU was sent a command with values that are not valid, by the program or the driver.",
     restart_and_watch},
    {78, driver, "a virtual GPU could not start",
     "The guest's driver does not match the host's, or with this type of virtual GPU.",
     "Install the guest driver of the host's vGPU release."},
    {79, hardware, "the GPU has fallen off the bus",
     "The driver can no longer reach the GPU over PCIe. The cause is the hardware: its power, its "
     "cooling, the link or the GPU itself.",
     "Drain the node and power-cycle it. Look for PCIe and power events in the kernel's and the "
     "BMC's logs. If it happens again, have the GPU and its cables reseated or replaced."},
    {92, hardware, "many corrected memory errors",
     "ECC is correcting single bits at a high rate. Results are still right.", watch_the_hardware,
     "", false},
    {93, hardware, "the InfoROM is wearing out",
     "The GPU's InfoROM has been written more often than it is meant to be.", watch_the_hardware,
     "", false},
    {94, hardware, "a contained memory error",
     "An uncorrectable memory error hit one process. Others on the GPU are not affected.",
     "Restart that process, and reset the GPU when it is next idle."},
    {95, hardware, "an uncontained memory error",
     "An uncorrectable memory error may have hit every process on the GPU.", reset_for_hardware},
    {108, unknown, "a failed translation of a remote address",
     "An access over NVLink could not be translated at the other end.", report_if_repeated},
    {109, unknown, "a context switch timed out",
     "The GPU could not switch a process's work out in time. A kernel that hangs, the driver or "
     "the GPU can each cause it.",
     "Drain the GPU and reset it. If the Xid follows one program, look for a kernel that hangs; if "
     "it stays with this GPU, run `dcgmi diag -r 3`."},
    {110, hardware, "a security fault",
     "The GPU detected a fault in its protection, as after a change to the hardware.",
     "Undo recent changes to the hardware, and power-cycle the node. If it happens again, tell the "
     "vendor."},
    {119, driver, "the GPU's firmware did not answer",
     "The driver timed out waiting for the GSP, the processor that runs the GPU's firmware. The "
     "cause is usually the driver or that firmware.",
     reset_for_firmware},
    {120, driver, "an error in the GPU's firmware",
     "The GSP, the processor that runs the GPU's firmware, failed. The cause is usually the driver "
     "or that firmware.",
     reset_for_firmware},
    {121, hardware, "corrected errors on the link to the CPU",
     "The NVLink between the CPU and the GPU corrected errors.", watch_the_hardware, "", false},
    {136, hardware, "a link failed to train", "An NVLink did not come up.", reset_for_hardware},
    {137, program, "an illegal access over NVLink",
     "Another GPU refused an access to its memory, usually because of a bug in a program.",
     fix_the_program},
    {140, hardware, "an unrecovered memory error",
     "The GPU had uncorrectable memory errors that kept the driver from dealing with them.",
     reset_for_hardware},
    {141, unknown, "an error in CUDA's fast path", "The driver's fast path for CUDA met an error.",
     report_if_repeated},
    {143, hardware, "the GPU failed to start", "The GPU did not finish its initialisation.",
     reset_for_hardware},
    {151, driver, "a key rotation failed",
     "Under confidential computing, the GPU could not replace its encryption keys.",
     "Restart the virtual machine."},
    {154, earlier_event, "the recovery that the GPU needs has changed",
     "This summarises the recovery action that another Xid needs.",
     "Do what the line says, such as a reset of the GPU or a reboot of the node.", "", false},
    {155, driver, "software took an NVLink down",
     "A link was taken down, as by a reset at its other end.",
     "Reset the GPU, and find what was done to the other end at that time."},
    {156, hardware, "a part of the GPU is to be retired",
     "After errors, the GPU marked a part of itself for replacement by a spare.",
     "Drain the GPU and reset it, which makes the replacement.", "", false},
    {157, hardware, "a part of the GPU could not be retired",
     "The GPU has no spare left for a part that had errors.", watch_the_hardware, "", false},
    {159, unknown, "an error on the link to the CPU",
     "A request over the link between the CPU and the GPU was answered with an error.",
     "Look for errors of nvidia-uvm beside it in the kernel log, and restart the program."},
    {160, hardware, "a memory channel is to be retired",
     "After errors, the GPU marked a channel of its memory for replacement by a spare.",
     "Work can continue. Reset the GPU when it is next idle, which makes the replacement.", "",
     false},
    {161, hardware, "a memory channel could not be retired",
     "The GPU has no spare left for a memory channel that had errors.", watch_the_hardware, "",
     false},
    {167, hardware, "a fatal PCIe timeout", "A transaction on the PCIe link never completed.",
     reset_for_hardware},
    {168, hardware, "the GPU has less memory than it should",
     "The GPU has taken a part of its memory out of use.", reset_for_hardware, "", false},
    {173, hardware, "the link to the CPU failed",
     "The NVLink between the CPU and the GPU had a fatal error.", reset_for_hardware},
});

// The catalogue's immediate actions. Any other Xid asks for a restart of the program.
constexpr std::array ignored_xids{37,  38,  43,  44,  45,  63,  66,  67,  92,
                                  93,  106, 107, 108, 121, 137, 141, 152, 153,
                                  157, 160, 161, 162, 163, 164, 165, 171, 172};
constexpr std::array draining_xids{46,  48,  54,  61,  62,  64,  74,  78,  79,  95,  109, 110,
                                   119, 120, 136, 140, 143, 144, 145, 146, 147, 148, 149, 150,
                                   151, 155, 156, 158, 166, 167, 168, 169, 170, 173};

/// Xids that differ only in the engine or the unit that they are about.
std::vector<XidFacts> grouped_xids() {
  std::vector<XidFacts> all;
  const auto add = [&](std::initializer_list<int> xids, XidFacts facts) {
    for (const int xid : xids) {
      facts.xid = xid;
      all.push_back(facts);
    }
  };
  add({11, 25, 32, 80}, {0, unknown, "a damaged stream of commands",
                         "The commands that reached the GPU were not valid. The PCIe link, the "
                         "driver, or a program that overwrote them can each cause it.",
                         restart_and_watch});
  add({37, 38, 66, 67},
      {0, driver, "an error in the driver's firmware",
       "The firmware that switches between processes met an error.", report_if_repeated});
  add({39, 40, 41, 70, 71, 72, 75, 76, 77, 85, 126, 127, 128, 129, 130, 131, 132, 133, 134, 135},
      {0, unknown, "an exception in a copy engine", "An engine that copies memory met an error.",
       restart_and_watch});
  add({46, 158}, {0, unknown, "the GPU timed out", "The GPU stopped answering the driver.",
                  reset_for_hardware});
  add({47, 60, 65, 68,  73,  82,  83,  84,  86,  88,  89, 96,
       97, 98, 99, 100, 101, 102, 103, 104, 105, 139, 142},
      {0, unknown, "an exception in a video or image engine",
       "An engine that decodes or encodes met an error, which damaged input can cause.",
       "Restart the program, and try the same input on another GPU. If only this one fails, run "
       "`dcgmi diag -r 3`."});
  add({61, 62, 169},
      {0, driver, "a microcontroller of the GPU stopped",
       "Firmware on the GPU halted. The cause is the firmware, or else heat or the hardware.",
       reset_for_firmware});
  add({74, 144, 145, 146, 147, 148, 149, 150},
      {0, hardware, "an NVLink error",
       "An NVLink had an error, or the device at its other end failed.", look_at_the_link});
  add({106, 107},
      {0, earlier_event, "a test message",
       "The node's management controller had the GPU log a test.", "Nothing is wrong.", "", false});
  add({152, 153}, {0, unknown, "an error of a deep-learning accelerator",
                   "A Jetson's DLA met an error or timed out.", report_if_repeated});
  add({162, 163, 164, 165},
      {0, hardware, "an event of power smoothing",
       "The circuit that evens out the GPU's power draw was turned off or on, or is wearing out.",
       "Work can continue. Check the GPU's cooling, and tell the vendor if it keeps happening.", "",
       false});
  add({166, 170}, {0, hardware, "a secure NVLink failed",
                   "Under confidential computing, an NVLink's encryption or state was wrong.",
                   reset_for_hardware});
  add({171, 172}, {0, earlier_event, "where an uncorrectable memory error was",
                   "This adds to an Xid 48 whether the error was in DRAM (171) or in SRAM (172).",
                   "Act on the Xid 48."});
  return all;
}

}  // namespace

std::span<const XidFacts> xid_table() {
  static const std::vector<XidFacts> table = [] {
    std::vector<XidFacts> all = grouped_xids();
    all.insert(all.end(), single_xids.begin(), single_xids.end());
    std::ranges::sort(all, {}, &XidFacts::xid);
    return all;
  }();
  return table;
}

XidFacts xid_facts(int xid) {
  const auto table = xid_table();
  const auto found = std::ranges::find(table, xid, &XidFacts::xid);
  if (found != table.end()) {
    return *found;
  }
  return {xid, unknown, "an Xid that cufault does not know",
          "The driver reported an event on the GPU.",
          "Look it up in NVIDIA's Xid catalogue, at docs.nvidia.com/deploy/xid-errors."};
}

XidAction xid_action(int xid, std::string_view detail) {
  // NVLink's Xids say whether they are fatal.
  if (std::ranges::count(ignored_xids, xid) > 0 ||
      detail.find("Nonfatal") != std::string_view::npos) {
    return XidAction::none;
  }
  if (xid == recovery_action_xid) {
    return detail.find(" to 0x0 ") != std::string_view::npos ? XidAction::none : XidAction::drain;
  }
  return std::ranges::count(draining_xids, xid) > 0 ? XidAction::drain : XidAction::restart_program;
}

}  // namespace cufault
