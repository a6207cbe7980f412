#!/bin/sh
# Runs one shard of a sweep in each task of a Slurm job array.
#
#   job=$(sbatch --parsable --array=1-32 sweep.sbatch SCENARIO DIR [FLAG]...)
#   sbatch --dependency=afterany:$job --wrap 'spinney collect DIR'
#
# DIR must be on a file system that the nodes share. If a task runs out of time or is pre-empted,
# submit the shards that `collect` names, as in `--array=3,7`, or the whole array again: either does
# only the runs that are left. Set SPINNEY to use another binary.
#
#SBATCH --job-name=spinney-sweep
#SBATCH --array=1-8
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=1
#SBATCH --requeue
set -eu
scenario=${1:?name the scenario} folder=${2:?name the folder}
shift 2

# This script is one process, whichever `srun` or `mpirun` it was submitted from.
unset SLURM_STEP_NUM_TASKS OMPI_COMM_WORLD_RANK PMI_RANK

shard=--shard=auto threads=--threads=${SLURM_CPUS_PER_TASK:-1}
for flag; do
    case $flag in
        --shard | --shard=*) shard= ;;
        --threads | --threads=*) threads= ;;
    esac
done
exec "${SPINNEY:-spinney}" sweep "$scenario" --out "$folder" $shard $threads "$@"
