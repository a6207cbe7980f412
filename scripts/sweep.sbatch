#!/bin/sh
# Runs one shard of a sweep in each task of a Slurm job array.
#
#   job=$(sbatch --parsable --array=1-32 sweep.sbatch SCENARIO DIR [FLAG]...)
#   sbatch --dependency=afterany:$job --wrap 'spinney collect DIR'
#
# DIR must be on a file system that the nodes share. If a task runs out of time or is pre-empted,
# submit the array again: it does only the runs that are left. Set SPINNEY to use another binary.
#
#SBATCH --job-name=spinney-sweep
#SBATCH --array=1-8
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=1
#SBATCH --requeue
set -eu
scenario=${1:?name the scenario} folder=${2:?name the folder}
shift 2
exec "${SPINNEY:-spinney}" sweep "$scenario" --out "$folder" --shard auto \
    --threads "${SLURM_CPUS_PER_TASK:-1}" "$@"
