//! Large flocks and networks, on one thread: `cargo bench --bench spaces`.

mod common;

use std::io::{BufWriter, Write};

use common::{example, json_from, number, timed};

fn main() -> std::io::Result<()> {
    let (flocking, cases, mut best) =
        (example("flocking"), [(400, 30), (100_000, 1)], [f64::INFINITY; 2]);
    for (case, (birds, repeat)) in cases.into_iter().enumerate().cycle().take(3 * cases.len()) {
        let side = 150.0 * (f64::from(birds) / 400.0).sqrt();
        let flags = format!("--set birds={birds} --set side={side} --repeat {repeat} --threads 1");
        let seconds = number(
            &json_from(&flocking, &format!("profile flocking {flags}"))["plain_seconds"]["min"],
        );
        best[case] = best[case].min(seconds / f64::from(birds) / 100.0 * 1e9);
    }
    println!(
        "flocking, ns a bird a round: {:.0} for 400 and {:.0} for 100,000, or {:.2}×",
        best[0],
        best[1],
        best[1] / best[0]
    );

    let epidemic = example("epidemic");
    for nodes in [100_000u64, 1_000_000] {
        let (file, links) = (tempfile::NamedTempFile::new()?, 5 * nodes);
        let node = |end: u64| xxhash_rust::xxh3::xxh3_64(&end.to_le_bytes()) % nodes;
        let mut lines = BufWriter::new(file.as_file());
        (0..links)
            .try_for_each(|link| writeln!(lines, "{}\t{}", node(2 * link), node(2 * link + 1)))?;
        lines.flush()?;
        let flags =
            format!("--set edges={} --set transmission=0.2 --threads 1", file.path().display());
        let (outcome, seconds, bytes) = timed(&epidemic, &format!("run epidemic {flags}"));
        let (infected, each) = (&outcome["result"]["infected"], bytes / links as f64);
        println!(
            "epidemic, {nodes} nodes and {links} links: {seconds:.2} s, {each:.0} bytes a link, {infected} infected"
        );
    }
    Ok(())
}
