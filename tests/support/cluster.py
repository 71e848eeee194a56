"""A real, throw-away SLURM cluster of one node, with two pretend GPUs and no accounting.

Its daemons and jobs live in a network namespace of their own, so jobs have no network, as on many
compute nodes, and a SLURM that the machine already has is left alone. Its commands find it only
through SLURM_CONF, as on sites that keep slurm.conf outside /etc.
"""

import os
import shutil
import socket
import stat
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.project import wait_for

NEEDED = ["slurmctld", "slurmd", "sbatch", "munged", "ip", "nsenter"]
GPU_TYPES = ["pretend", "pretend-80gb"]

SLURM_CONF = """\
ClusterName=tests
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
KillWait=10
MinJobAge=3600
ReturnToService=2
GresTypes=gpu
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000 Features=roomy Gres={gres}
PartitionName=main Nodes={host} Default=YES PriorityTier=2 PreemptMode=OFF
PartitionName=short Nodes={host} MaxTime=5 PriorityTier=2 PreemptMode=OFF
PartitionName=hidden Nodes={host} Hidden=YES PriorityTier=2 PreemptMode=OFF
PartitionName=spare Nodes={host} PriorityTier=1 PreemptMode=REQUEUE
PartitionName=scavenge Nodes={host} PriorityTier=1 PreemptMode=CANCEL
"""


def why_unavailable():
    if missing := [program for program in NEEDED if not shutil.which(program)]:
        return f"SLURM is not installed ({missing[0]} is missing); .ci/run names its packages"
    return None if os.geteuid() == 0 else "starting a SLURM cluster needs root"


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.namespace = f"winning-tickets-{os.getpid()}"
        self.environment = {"SLURM_CONF": f"{folder}/slurm.conf"}
        self.enter = ("nsenter", f"--net=/run/netns/{self.namespace}")

    def start(self):
        self._write_files()
        for command in (
            f"ip netns add {self.namespace}",
            f"ip -n {self.namespace} link set lo up",
            # Names do not resolve where 127.0.0.1 is the only address.
            f"ip -n {self.namespace} address add 127.0.0.2/8 dev lo",
        ):
            subprocess.run(command.split(), check=True)
        files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "log-file": "log"}
        options = [f"--{option}={self.folder}/munge.{end}" for option, end in files.items()]
        self("munged", "--force", f"--seed-file={self.folder}/munge.seed", *options)
        self("slurmctld")
        self("slurmd")
        wait_for(lambda: self("sinfo", "--noheader", "--format=%t") == "idle", seconds=60)

    def stop(self):
        pids = subprocess.check_output(["ip", "netns", "pids", self.namespace]).split()
        for pid in pids:
            with suppress(psutil.NoSuchProcess):
                psutil.Process(int(pid)).kill()
        subprocess.run(["ip", "netns", "delete", self.namespace], check=True)

    def __call__(self, *command):
        environment = os.environ | self.environment
        return subprocess.check_output([*self.enter, *command], text=True, env=environment).strip()

    def jobs(self, folder, rule, fields="%i"):
        """These fields of each job that a rule has had in a folder, oldest first."""
        listing = self("squeue", "--noheader", "--states=all", "--sort=i", f"-o%Z|%k|{fields}")
        rows = (line.split("|", 2) for line in listing.splitlines())
        return [
            row[2] for row in rows if row[0] == str(folder) and row[1].startswith(f"rule_{rule}")
        ]

    def _write_files(self):
        folder, host = self.folder, socket.gethostname().split(".")[0]
        gres = ",".join(f"gpu:{gpu}:1" for gpu in GPU_TYPES)
        (folder / "slurm.conf").write_text(SLURM_CONF.format(folder=folder, host=host, gres=gres))
        lines = (f"Name=gpu Type={gpu} File={folder}/gpu{i}\n" for i, gpu in enumerate(GPU_TYPES))
        (folder / "gres.conf").write_text("".join(lines))
        for gpu in ("gpu0", "gpu1"):
            os.mknod(folder / gpu, stat.S_IFCHR | 0o666, Path("/dev/null").stat().st_rdev)
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o400)
