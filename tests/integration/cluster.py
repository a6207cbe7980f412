"""A sweep under Open MPI and under Slurm equals the plain one."""

import getpass
import os
import re
import socket
import subprocess
import time

from support import ROOT, SPINNEY, SWEEP, InFolder

SCRIPT = ROOT / "scripts/sweep.sbatch"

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
        # Newer versions start their cgroup plugin unasked, which fails in a container. Older ones
        # cannot be told to leave it off.
        if int(re.search(r"\d+", self.call("/usr/sbin/slurmd", "-V"))[0]) >= 24:
            (folder / "cgroup.conf").write_text("CgroupPlugin=disabled\n")
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ["key", "pid", "seed"]]
        self.serve("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        self.wait_until((folder / "munge.socket").exists)
        self.serve("slurmctld", "-D")
        self.serve("slurmd", "-D", "-N", "localhost")
        state = ["sinfo", "--noheader", "--format=%T"]
        self.wait_until(lambda: subprocess.run(state, env=self.environment, capture_output=True).stdout == b"idle\n")

    def test_slurm(self):
        self.start_slurm()
        self.call("sbatch", "--wait", "--array=3-9:2", SCRIPT, SWEEP, "array")
        self.assert_equals_plain("array", 4)
        self.call("srun", "-n", 3, SPINNEY, "sweep", SWEEP, "--out", "srun", "--shard", "auto")
        self.assert_equals_plain("srun", 3)

        with self.subTest("missing shards are submitted by their numbers"):
            self.call("sbatch", "--wait", "--array=1", SCRIPT, SWEEP, "again", "--shard", "1/7")
            for ids in ["7", "2,3,6", "4-5"]:
                self.call("sbatch", "--wait", f"--array={ids}", SCRIPT, SWEEP, "again")
            self.assert_equals_plain("again", 7)

        with self.subTest("an array is submitted from inside a step"):
            submit = f"""[ $SLURM_PROCID != 0 ] || {{
                sbatch --array=1-2 {SCRIPT} {SWEEP} inner
                sbatch --array=1-2 --wrap '{SPINNEY} sweep {SWEEP} --out wrapped --shard auto'
                sbatch -n 2 --wrap 'srun {SPINNEY} sweep {SWEEP} --out stepped --shard auto'
            }}"""
            self.call("srun", "-n", 4, "sh", "-c", submit)
            self.wait_until(lambda: not self.call("squeue", "--noheader"))
            for name in ["inner", "wrapped", "stepped"]:
                self.assert_equals_plain(name, 2)

        with self.subTest("a failed run ends no other shard"):
            failing = ["ladders", "--set", "sweep.squares=[50,100]", "--out", "failing"]
            said = self.call("srun", "-K", "-n", 2, SPINNEY, "sweep", *failing, "--shard", "auto")
            self.assertIn("shard 1/2: 1 runs, 1 failed", said)
            self.assertIn("shard 2/2: 1 runs, 0 failed", said)
