//! Does jobs across threads, and hands on what comes of them in order, in bounded memory.
//!
//! No thread ever waits for another's job: one that gets too far ahead ends its task, and whoever
//! clears the backlog starts it again. So the jobs may use rayon themselves.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::input::Error;

/// Jobs for each thread that may be done ahead of the oldest one.
const LEAD: usize = 32;

struct Intake<Source> {
    source: Source,
    issued: usize,
}

struct Outlet<Sink, Done> {
    sink: Sink,
    waiting: BTreeMap<usize, Done>,
    delivered: usize,
    idle: usize,
    failure: Option<Error>,
}

struct Line<Source, Work, Sink, Done> {
    intake: Mutex<Intake<Source>>,
    work: Work,
    outlet: Mutex<Outlet<Sink, Done>>,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stops at the first error. `source` must keep giving `None` once it has.
pub(super) fn in_order<Job, Done: Send>(
    source: impl FnMut() -> Result<Option<Job>, Error> + Send,
    work: impl Fn(Job) -> Result<Done, Error> + Sync,
    sink: impl FnMut(Done) -> Result<(), Error> + Send,
) -> Result<(), Error> {
    let outlet = Outlet { sink, waiting: BTreeMap::new(), delivered: 0, idle: 0, failure: None };
    let line =
        Line { intake: Mutex::new(Intake { source, issued: 0 }), work, outlet: outlet.into() };
    rayon::scope(|scope| line.start(scope, rayon::current_num_threads()));
    lock(&line.outlet).failure.take().map_or(Ok(()), Err)
}

impl<Job, Done: Send, Source, Work, Sink> Line<Source, Work, Sink, Done>
where
    Source: FnMut() -> Result<Option<Job>, Error> + Send,
    Work: Fn(Job) -> Result<Done, Error> + Sync,
    Sink: FnMut(Done) -> Result<(), Error> + Send,
{
    fn start<'a>(&'a self, scope: &rayon::Scope<'a>, tasks: usize) {
        for _ in 0..tasks {
            scope.spawn(|scope| match self.do_one() {
                Ok(tasks) => self.start(scope, tasks),
                Err(error) => _ = lock(&self.outlet).failure.get_or_insert(error),
            });
        }
    }

    /// Returns how many tasks should follow this one.
    fn do_one(&self) -> Result<usize, Error> {
        let mut intake = lock(&self.intake);
        let (number, mut outlet) = (intake.issued, lock(&self.outlet));
        if outlet.failure.is_some()
            || number - outlet.delivered >= LEAD * rayon::current_num_threads()
        {
            outlet.idle += 1;
            return Ok(0);
        }
        drop(outlet);
        let Some(job) = (intake.source)()? else { return Ok(0) };
        intake.issued += 1;
        drop(intake);

        let done = (self.work)(job)?;
        let outlet = &mut *lock(&self.outlet);
        outlet.waiting.insert(number, done);
        while let Some(done) = outlet.waiting.remove(&outlet.delivered) {
            (outlet.sink)(done)?;
            outlet.delivered += 1;
        }
        Ok(1 + std::mem::take(&mut outlet.idle))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_come_out_in_order_though_one_is_slow() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
        let (mut jobs, mut seen) = (0..2000u64, Vec::new());
        let work = |job| {
            std::thread::sleep(std::time::Duration::from_millis(if job % 700 == 0 {
                20
            } else {
                0
            }));
            Ok(rayon::join(|| job, || job).0)
        };
        let sink = |done| {
            seen.push(done);
            Ok(())
        };
        pool.install(|| in_order(|| Ok(jobs.next()), work, sink)).unwrap();
        assert!(seen.into_iter().eq(0..2000));
    }
}
