//! Does jobs across threads, and hands on what comes of them in order, in bounded memory.
//!
//! No thread ever waits for another's job: one that gets too far ahead ends its task, and whoever
//! clears the backlog starts it again. So the jobs may use rayon themselves.
//!
//! Rayon's `par_bridge` loses the order, and its `collect` has no bound on memory.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::base::{Error, lock};

/// How many jobs for each thread may be done ahead of the oldest unfinished one.
const MOST_AHEAD: usize = 32;

struct Input<Source> {
    source: Source,
    issued: usize,
}

struct Output<Sink, Done> {
    sink: Sink,
    waiting: BTreeMap<usize, Result<Done, Error>>,
    delivered: usize,
    idle: usize,
    failure: Option<Error>,
}

struct Pipeline<Source, Work, Sink, Done> {
    input: Mutex<Input<Source>>,
    work: Work,
    output: Mutex<Output<Sink, Done>>,
}

/// Hands `sink` the output of `work` for each job from `source`, in order, and stops at the first
/// error. An error of `work` waits its turn, so it is the same at any count of threads. Once `source`
/// has given `None`, it must keep doing so.
pub(super) fn in_order<Job, Done: Send>(
    source: impl FnMut() -> Result<Option<Job>, Error> + Send,
    work: impl Fn(Job) -> Result<Done, Error> + Sync,
    sink: impl FnMut(Done) -> Result<(), Error> + Send,
) -> Result<(), Error> {
    let output = Output { sink, waiting: BTreeMap::new(), delivered: 0, idle: 0, failure: None };
    let pipeline =
        Pipeline { input: Mutex::new(Input { source, issued: 0 }), work, output: output.into() };
    rayon::scope(|scope| pipeline.start(scope, rayon::current_num_threads()));
    lock(&pipeline.output).failure.take().map_or(Ok(()), Err)
}

impl<Job, Done: Send, Source, Work, Sink> Pipeline<Source, Work, Sink, Done>
where
    Source: FnMut() -> Result<Option<Job>, Error> + Send,
    Work: Fn(Job) -> Result<Done, Error> + Sync,
    Sink: FnMut(Done) -> Result<(), Error> + Send,
{
    fn start<'a>(&'a self, scope: &rayon::Scope<'a>, tasks: usize) {
        for _ in 0..tasks {
            scope.spawn(|scope| match self.do_one() {
                Ok(tasks) => self.start(scope, tasks),
                Err(error) => _ = lock(&self.output).failure.get_or_insert(error),
            });
        }
    }

    /// Returns how many tasks should follow this one.
    fn do_one(&self) -> Result<usize, Error> {
        let mut input = lock(&self.input);
        let number = input.issued;
        let mut output = lock(&self.output);
        if output.failure.is_some()
            || output.waiting.values().any(Result::is_err)
            || number - output.delivered >= MOST_AHEAD * rayon::current_num_threads()
        {
            output.idle += 1;
            return Ok(0);
        }
        drop(output);
        let Some(job) = (input.source)()? else { return Ok(0) };
        input.issued += 1;
        drop(input);

        let done = (self.work)(job);
        let output = &mut *lock(&self.output);
        output.waiting.insert(number, done);
        while let Some(done) = output.waiting.remove(&output.delivered) {
            (output.sink)(done?)?;
            output.delivered += 1;
        }
        Ok(1 + std::mem::take(&mut output.idle))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_come_out_in_order_though_one_is_slow() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
        let mut jobs = 0..2000u64;
        let mut seen = Vec::new();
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

    #[test]
    fn the_error_is_that_of_the_first_job_to_fail_though_it_is_slow() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
        let mut jobs = 0..2000u64;
        let mut seen = Vec::new();
        let work = |job| {
            std::thread::sleep(std::time::Duration::from_millis(if job == 3 { 20 } else { 0 }));
            if job < 3 { Ok(job) } else { Err(Error::run(format!("job {job}"))) }
        };
        let sink = |done| {
            seen.push(done);
            Ok(())
        };
        let error = pool.install(|| in_order(|| Ok(jobs.next()), work, sink)).unwrap_err();
        assert_eq!(error.message(), "job 3");
        assert_eq!(seen, [0, 1, 2]);
    }
}
