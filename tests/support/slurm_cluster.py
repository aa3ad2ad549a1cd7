"""A private Slurm cluster on loopback: munged, slurmctld, and a slurmd for each node."""

import contextlib
import getpass
import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

from processes import processes_in
from programs import environment, execute

NODES = ("n1", "n2", "n3")
# Slurm puts a GPU in CUDA_VISIBLE_DEVICES only if it has a device file. Any will do.
GPU_DEVICES = ("/dev/null", "/dev/zero")
# Debian keeps the daemons off an ordinary user's PATH.
PATH = f"{os.environ['PATH']}:/usr/sbin"
PROGRAMS = ("mungekey", "munged", "slurmctld", "slurmd", "sbatch")

CONFIGURATION = """\
ClusterName=private
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser={user}
SlurmdUser={user}
StateSaveLocation={folder}/slurmctld
SlurmctldPidFile={folder}/slurmctld/pid
SlurmdSpoolDir={folder}/%n
SlurmdPidFile={folder}/%n/pid
SlurmdParameters=config_overrides
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
GresTypes=gpu
SchedulerParameters=batch_sched_delay=0,sched_interval=1
PartitionName=all Nodes=ALL Default=YES
NodeName=DEFAULT CPUs=2 RealMemory=1000 Gres=gpu:fake:{gpus}
"""


def missing_programs():
    return [program for program in PROGRAMS if not shutil.which(program, path=PATH)]


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


def on_loopback():
    """Slurm listens at the address of the host's name. Where that is another, rename the host."""
    with contextlib.suppress(OSError):
        if socket.gethostbyname(socket.gethostname()) == "127.0.0.1":
            return []
    privileges = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    return ["unshare", "--uts", *privileges, "sh", "-c", 'hostname localhost && exec "$@"', "sh"]


def with_descendants(pid):
    found = [pid]
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in children.read_text().split():
                found += with_descendants(int(child))
    return found


class Cluster:
    """Each daemon works in a folder of its own name, by which its processes are found again."""

    def __init__(self, folder):
        self.folder = folder
        self.daemons = {}
        inherited = environment(PATH=PATH)
        # The tests may themselves run in a job, or on a machine that has GPUs.
        foreign = ("SLURM", "SBATCH_", "SRUN_", "SQUEUE_", "SINFO_", "CUDA_")
        self.environment = {
            name: value for name, value in inherited.items() if not name.startswith(foreign)
        } | {"SLURM_CONF": str(folder / "slurm.conf")}

    def start(self):
        self._configure()
        self._start_munge()
        self._spawn("slurmctld", *on_loopback(), "slurmctld", "-D")
        for node in NODES:
            self._spawn(node, *on_loopback(), "slurmd", "-D", "-N", node)
        self.wait_until(
            lambda: self._node_states() == ["idle"] * len(NODES), "all nodes have registered"
        )

    def stop(self):
        for name in reversed(list(self.daemons)):
            self.kill(name)

    def kill(self, name):
        """Ends a daemon and all that it has started without warning, as a power cut would."""
        daemon = self.daemons.pop(name)
        # A slurmstepd leaves its parent, but not its parent's folder.
        while roots := processes_in(self.folder / name):
            for pid in [pid for root in roots for pid in with_descendants(root)]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        daemon.wait()

    def command(self, *words):
        """Runs a client of this cluster, which must succeed, and returns what it printed."""
        done = execute(*words, env=self.environment)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def wait_until(self, condition, what):
        deadline = time.monotonic() + 180
        while not condition():
            ended = [name for name, daemon in self.daemons.items() if daemon.poll() is not None]
            assert not ended, f"{ended} ended before {what}\n{self._logs()}"
            assert time.monotonic() < deadline, f"gave up waiting until {what}\n{self._logs()}"
            time.sleep(0.1)

    def _configure(self):
        controller_port, *ports = free_ports(1 + len(NODES))
        text = CONFIGURATION.format(
            folder=self.folder, port=controller_port, user=getpass.getuser(), gpus=len(GPU_DEVICES)
        )
        for node, port in zip(NODES, ports, strict=True):
            text += f"NodeName={node} NodeHostname=localhost NodeAddr=127.0.0.1 Port={port}\n"
        (self.folder / "slurm.conf").write_text(text)

        lines = []
        for index, device in enumerate(GPU_DEVICES):
            link = self.folder / f"gpu{index}"
            link.symlink_to(device)
            lines.append(f"Name=gpu Type=fake File={link}\n")
        (self.folder / "gres.conf").write_text("".join(lines))

    def _start_munge(self):
        key, listener = self.folder / "munge.key", self.folder / "munge.socket"
        self.command("mungekey", "--create", f"--keyfile={key}")
        files = [f"--key-file={key}", f"--socket={listener}", "--pid-file=pid", "--seed-file=seed"]
        self._spawn("munged", "munged", "--foreground", "--origin=127.0.0.1", *files)
        self.wait_until(listener.exists, "munged listens")

    def _spawn(self, name, *command):
        folder = self.folder / name
        folder.mkdir()
        with (folder / "daemon.log").open("w") as log:
            self.daemons[name] = subprocess.Popen(
                command,
                cwd=folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def _node_states(self):
        return execute("sinfo", "-hN", "--format=%T", env=self.environment).stdout.split()

    def _logs(self):
        logs = sorted(self.folder.glob("*/*.log"))
        return "\n".join(f"==> {log}\n{log.read_text()[-2000:]}" for log in logs)
