"""A sweep under Open MPI and under Slurm equals the plain one."""

import getpass
import os
import socket
import subprocess
import time

from support import ROOT, SPINNEY, SWEEP, InFolder

SLURM_CONF = """
ClusterName=spinney
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=localhost Default=YES State=UP
"""


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [one.getsockname()[1] for one in sockets]
    for one in sockets:
        one.close()
    return ports


class Cluster(InFolder):
    def assert_equals_plain(self, name, shards):
        self.call(SPINNEY, "collect", name)
        self.call(SPINNEY, "sweep", SWEEP, "--out", "plain")
        for file in ["results.csv", "summary.csv", "report.html", "sweep.json"]:
            ours, plain = ((self.folder / own / file).read_bytes() for own in [name, "plain"])
            self.assertTrue(ours == plain, f"{name}/{file} differs")
        journals = {path.name for path in (self.folder / name / "runs").glob("*.log")}
        self.assertEqual(journals, {f"{k + 1}-of-{shards}.1.log" for k in range(shards)})

    def test_open_mpi(self):
        as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
        self.call(
            "mpirun", *as_root, "--oversubscribe", "--mca", "oob_tcp_if_include", "lo", "-np", 3,
            SPINNEY, "sweep", SWEEP, "--out", "mpi", "--shard", "auto", "--threads", 1,
        )
        self.assert_equals_plain("mpi", 3)

    def serve(self, name, *arguments):
        with open(self.folder / f"{name}.out", "w") as log:
            server = subprocess.Popen(
                [f"/usr/sbin/{name}", *arguments], env=self.environment, stdout=log, stderr=log
            )
        self.addCleanup(server.wait)
        self.addCleanup(server.terminate)

    def wait_until(self, is_ready):
        deadline = time.monotonic() + 120
        while not is_ready():
            if time.monotonic() > deadline:
                self.fail("".join(log.read_text() for log in self.folder.glob("*.out")))
            time.sleep(0.2)

    def start_slurm(self):
        folder = self.folder
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        (folder / "state").mkdir()
        (folder / "spool").mkdir()
        host = socket.gethostname().split(".")[0]
        (folder / "slurm.conf").write_text(
            SLURM_CONF.format(host=host, ports=free_ports(2), user=getpass.getuser(), folder=folder)
        )
        self.environment |= {"SLURM_CONF": str(folder / "slurm.conf"), "SPINNEY": str(SPINNEY)}
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ["key", "pid", "seed"]]
        self.serve("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        self.wait_until((folder / "munge.socket").exists)
        self.serve("slurmctld", "-D")
        self.serve("slurmd", "-D", "-N", "localhost")
        state = ["sinfo", "--noheader", "--format=%T"]
        self.wait_until(lambda: subprocess.run(state, env=self.environment, capture_output=True).stdout == b"idle\n")

    def test_slurm(self):
        self.start_slurm()
        self.call("sbatch", "--wait", "--array=3-9:2", ROOT / "scripts/sweep.sbatch", SWEEP, "array")
        self.assert_equals_plain("array", 4)
        self.call("srun", "-n", 3, SPINNEY, "sweep", SWEEP, "--out", "srun", "--shard", "auto")
        self.assert_equals_plain("srun", 3)
