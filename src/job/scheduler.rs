//! `--shard auto`: the share that Slurm or MPI has given this process.

use crate::base::Error;
use crate::drive::sweep::Shard;

pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// One of `count` tasks, or of so many elements of a job array. `index` counts from 0.
#[derive(Clone, Copy)]
struct Rank {
    index: u64,
    count: u64,
}

impl Rank {
    const ALONE: Self = Self { index: 0, count: 1 };
}

fn read_rank(variable: &impl Fn(&str) -> Option<String>, index: &str, count: &str) -> Option<Rank> {
    Some(Rank { index: variable(index)?.parse().ok()?, count: variable(count)?.parse().ok()? })
}

/// This process's rank under Open MPI, or under MPICH and its kin.
fn mpi_rank(variable: &impl Fn(&str) -> Option<String>) -> Option<Rank> {
    read_rank(variable, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE")
        .or_else(|| read_rank(variable, "PMI_RANK", "PMI_SIZE"))
}

/// Whether the variables of a step are only inherited, from an `srun` that submitted this batch
/// script. Slurm then makes the script task 0, and describes it as no task of that step could be.
fn is_step_inherited(variable: &impl Fn(&str) -> Option<String>) -> bool {
    let number = |name| variable(name)?.parse::<u64>().ok();
    let outgrows_job = number("SLURM_STEP_NUM_TASKS")
        .zip(number("SLURM_NTASKS"))
        .is_some_and(|(step, job)| step > job);
    // The tasks on this node, as in `0,1`, and how many each node has, as in `2(x3),1`.
    let layout = variable("SLURM_GTIDS").zip(variable("SLURM_STEP_TASKS_PER_NODE"));
    let fits_no_node = layout.is_some_and(|(here, counts)| {
        let here = here.split(',').count().to_string();
        counts.split(',').all(|count| count.split('(').next() != Some(&here))
    });
    number("SLURM_PROCID") == Some(0) && (outgrows_job || fits_no_node)
}

fn slurm_task(variable: &impl Fn(&str) -> Option<String>) -> Option<Rank> {
    let in_step = read_rank(variable, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS");
    if variable("ENVIRONMENT").is_some_and(|kind| kind == "BATCH") {
        // A batch script is told of all its job's tasks, but without `srun` it is the only process.
        return in_step.filter(|_| !is_step_inherited(variable)).or(Some(Rank::ALONE));
    }
    in_step.or_else(|| read_rank(variable, "SLURM_PROCID", "SLURM_NTASKS"))
}

/// Whether this process's failure may end others, as under `mpirun` or `srun --kill-on-bad-exit`.
pub(crate) fn has_peers(variable: &impl Fn(&str) -> Option<String>) -> bool {
    mpi_rank(variable).is_some() || slurm_task(variable).is_some_and(|task| task.count > 1)
}

/// `earlier` is how many elements the sweep was last split among.
fn array_task(
    variable: &impl Fn(&str) -> Option<String>,
    earlier: u64,
) -> Result<Option<Rank>, Error> {
    let number = |name: &str| variable(&format!("SLURM_ARRAY_TASK_{name}"))?.parse::<u64>().ok();
    let Some(id) = number("ID") else { return Ok(None) };
    let even = || {
        let first = number("MIN")?;
        let step = number("STEP").unwrap_or(1).max(1);
        let spanned = number("MAX").and_then(|last| Some(last.checked_sub(first)? / step + 1));
        let count = number("COUNT")
            .or(spanned)
            .filter(|&count| spanned.is_none_or(|spanned| spanned == count))?;
        Some(Rank { index: id.checked_sub(first)? / step, count })
    };
    // Ids that pick some of the earlier elements run those again. A range from 0 or 1 is a new split.
    let last = number("MAX").filter(|&last| last <= earlier && id > 0 && number("MIN") > Some(0));
    if last.is_some_and(|last| even().is_none_or(|rank| rank.count < last)) {
        return Ok(Some(Rank { index: id - 1, count: earlier }));
    }
    even().map(Some).ok_or_else(|| {
        Error::input("`--shard auto` needs a job array whose ids are evenly spaced").help(
            "submit a plain range such as `--array=1-8`; to do shards again, list their numbers",
        )
    })
}

/// Each task of each element of an array gets a shard of its own. `earlier` is how many shards the
/// sweep was last split into.
pub(crate) fn shard(
    variable: impl Fn(&str) -> Option<String>,
    earlier: u64,
) -> Result<Shard, Error> {
    let task = mpi_rank(&variable).or_else(|| slurm_task(&variable));
    let tasks = task.map_or(1, |task| task.count);
    let elements = earlier.checked_div(tasks).filter(|elements| elements * tasks == earlier);
    let element = array_task(&variable, elements.unwrap_or(0))?;
    if element.or(task).is_none() {
        return Err(Error::input(
            "`--shard auto` finds no Slurm job array, `srun` or `mpirun` around it",
        )
        .help("start it under one of those, or write `--shard K/N`"));
    }
    let element = element.unwrap_or(Rank::ALONE);
    let task = task.unwrap_or(Rank::ALONE);
    let number = element.index.saturating_mul(tasks).saturating_add(task.index).saturating_add(1);
    Shard::new(number, element.count.saturating_mul(tasks))
        .map_err(|help| Error::input("the scheduler's variables name no shard").help(help))
}
