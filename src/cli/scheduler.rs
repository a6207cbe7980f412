//! `--shard auto`: the share that Slurm or MPI has given this process.

use crate::drive::sweep::Shard;
use crate::input::Error;

/// A place counted from 0, and how many places there are.
type Place = (u64, u64);

fn place(variable: &impl Fn(&str) -> Option<String>, index: &str, count: &str) -> Option<Place> {
    variable(index)?.parse().ok().zip(variable(count)?.parse().ok())
}

/// Under Open MPI, or under MPICH and its kin.
pub(super) fn mpi_rank(variable: &impl Fn(&str) -> Option<String>) -> Option<Place> {
    place(variable, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE")
        .or_else(|| place(variable, "PMI_RANK", "PMI_SIZE"))
}

fn slurm_task(variable: &impl Fn(&str) -> Option<String>) -> Option<Place> {
    // A batch script is told of all its job's tasks, but without `srun` it is the only process.
    let is_script = variable("ENVIRONMENT").is_some_and(|kind| kind == "BATCH");
    place(variable, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS").or_else(|| {
        if is_script { Some((0, 1)) } else { place(variable, "SLURM_PROCID", "SLURM_NTASKS") }
    })
}

fn array_task(variable: &impl Fn(&str) -> Option<String>) -> Result<Option<Place>, Error> {
    let number = |name: &str| variable(&format!("SLURM_ARRAY_TASK_{name}"))?.parse::<u64>().ok();
    let Some(id) = number("ID") else { return Ok(None) };
    let even = || {
        let (first, step) = (number("MIN")?, number("STEP").unwrap_or(1).max(1));
        let spanned = number("MAX").and_then(|last| Some(last.checked_sub(first)? / step + 1));
        let count =
            number("COUNT").or(spanned).filter(|&count| spanned.is_none_or(|own| own == count))?;
        Some((id.checked_sub(first)? / step, count))
    };
    even().map(Some).ok_or_else(|| {
        Error::input("`--shard auto` needs a job array whose ids are evenly spaced").help(
            "submit a plain range such as `--array=1-8`, or write `--shard $SLURM_ARRAY_TASK_ID/8`",
        )
    })
}

/// Each task of each element of an array gets a shard of its own.
pub(super) fn shard(variable: impl Fn(&str) -> Option<String>) -> Result<Shard, Error> {
    let (element, task) =
        (array_task(&variable)?, mpi_rank(&variable).or_else(|| slurm_task(&variable)));
    if element.or(task).is_none() {
        return Err(Error::input(
            "`--shard auto` finds no Slurm job array, `srun` or `mpirun` around it",
        )
        .help("start it under one of those, or write `--shard K/N`"));
    }
    let ((element, elements), (task, tasks)) = (element.unwrap_or((0, 1)), task.unwrap_or((0, 1)));
    let number = element.saturating_mul(tasks).saturating_add(task).saturating_add(1);
    Shard::new(number, elements.saturating_mul(tasks))
        .map_err(|help| Error::input("the scheduler's variables name no shard").help(help))
}
