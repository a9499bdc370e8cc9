//! Finds a barrier that the compiler has copied into two branches.
//!
//! Unrolling and inlining copy barriers too, harmlessly: a thread meets those copies one after
//! another. What must not exist is a pair of which a thread meets only one in a turn of its loops.

use std::collections::{BTreeSet, HashMap};

const BARRIERS: [&str; 4] = ["barrier.sync", "barrier.cta", "bar.sync", "bar.warp.sync"];
/// Not `ldmatrix`, which stands in both arms of a branch on a matrix's order.
const SHUFFLES: [&str; 3] = ["shfl.sync", "redux.sync", "mma.sync"];

/// For each line, the lines that can run next.
type Graph = Vec<Vec<usize>>;

/// The line numbers of two barriers in one function, neither of which leads to the other. Shuffles count
/// as barriers if `with_shuffles`.
pub fn rivals(ptx: &str, with_shuffles: bool) -> Option<[usize; 2]> {
    let lines: Vec<_> = ptx.lines().map(str::trim).collect();
    let graph = control_flow(&lines);
    let is_function =
        |line: &&str| line.split(' ').take(2).any(|word| word == ".entry" || word == ".func");
    (0..lines.len()).filter(|&start| is_function(&lines[start])).find_map(|start| {
        let once = each_loop_once(&graph, start);
        let is_collective = |&line: &usize| {
            BARRIERS
                .iter()
                .chain(SHUFFLES.iter().filter(|_| with_shuffles))
                .any(|name| lines[line].starts_with(name))
        };
        let found = reachable(&once, start, None).into_iter().filter(is_collective);
        let found: Vec<_> = found.map(|line| (line, reachable(&once, line, None))).collect();
        found.iter().find_map(|(one, after_one)| {
            let is_rival = |(other, after_other): &&(usize, BTreeSet<usize>)| {
                !after_one.contains(other) && !after_other.contains(one)
            };
            found.iter().find(is_rival).map(|(other, _)| [one + 1, other + 1])
        })
    })
}

fn control_flow(lines: &[&str]) -> Graph {
    let labels: HashMap<_, _> =
        (0..).zip(lines).filter_map(|(at, line)| Some((line.strip_suffix(':')?, at))).collect();
    let successors = |(at, line): (usize, &&str)| {
        let mut words = line.split([' ', '\t', ';', ',']).filter(|word| !word.is_empty());
        let guarded = line.starts_with('@');
        let opcode = words.nth(guarded.into()).unwrap_or_default();
        // A table of targets comes just before its `brx`, each on a line of its own.
        let target = if opcode.starts_with("bra") { words.next() } else { Some(opcode) };
        let ends =
            !guarded && matches!(opcode, "bra" | "bra.uni" | "brx.idx" | "ret" | "exit" | "trap");
        let next = Some(at + 1).filter(|&next| !ends && next < lines.len());
        target.and_then(|label| labels.get(label).copied()).into_iter().chain(next).collect()
    };
    lines.iter().enumerate().map(successors).collect()
}

/// The lines that `from` leads to, without going on from `stop`.
fn reachable(graph: &Graph, from: usize, stop: Option<usize>) -> BTreeSet<usize> {
    let (mut seen, mut open) = (BTreeSet::from([from]), vec![from]);
    while let Some(line) = open.pop() {
        if Some(line) != stop {
            open.extend(graph[line].iter().filter(|&&next| seen.insert(next)));
        }
    }
    seen
}

/// `graph`, with each jump back to a loop's head replaced by jumps to that loop's exits.
fn each_loop_once(graph: &Graph, start: usize) -> Graph {
    let mut reversed = vec![Vec::new(); graph.len()];
    for (line, successors) in graph.iter().enumerate() {
        successors.iter().for_each(|&next| reversed[next].push(line));
    }
    let live = reachable(graph, start, None);
    let (mut once, mut loops) = (graph.clone(), Vec::new());
    for &head in live.iter().filter(|&&line| reversed[line].len() > 1) {
        // A latch jumps to the head, and can be reached only through it.
        let before = reachable(graph, start, Some(head));
        let latches: Vec<_> = reversed[head]
            .iter()
            .filter(|line| live.contains(line) && !before.contains(line))
            .collect();
        let body: BTreeSet<_> =
            latches.iter().flat_map(|&&latch| reachable(&reversed, latch, Some(head))).collect();
        loops.push((head, body));
    }
    // Inner loops first: one may exit straight to the head of the loop around it.
    loops.sort_by_key(|(_, body)| body.len());
    for (head, body) in loops {
        let exits: Vec<_> = body
            .iter()
            .flat_map(|&line| once[line].clone())
            .filter(|next| !body.contains(next))
            .collect();
        for &line in &body {
            if once[line].contains(&head) {
                once[line].retain(|&next| next != head);
                once[line].extend(&exits);
            }
        }
    }
    once
}

#[cfg(test)]
mod tests {
    use super::rivals;

    fn find(body: &str) -> Option<[usize; 2]> {
        rivals(&format!(".visible .entry k()\n{}\nret;", body.replace('|', "\n")), true)
    }

    const COPIED: &str = "@%p bra ELSE;|barrier.sync 0;|bra.uni END;|ELSE:|barrier.sync 0;|END:";

    #[test]
    fn a_barrier_in_both_arms_is_found_in_or_out_of_a_loop() {
        assert_eq!(find(COPIED), Some([3, 6]));
        assert_eq!(find(&format!("TOP:|{COPIED}|@%q bra TOP;")), Some([4, 7]));
        assert!(
            find("TOP:|@%q bra OUT;|@%p bra B;|bar.sync 0;|bra TOP;|B:|bar.sync 0;|bra TOP;|OUT:")
                .is_some()
        );
    }

    #[test]
    fn barriers_in_sequence_are_not() {
        assert_eq!(
            find("barrier.sync 0;|@%p bra SKIP;|barrier.sync 0;|SKIP:|barrier.sync 0;"),
            None
        );
        assert_eq!(
            find("TOP:|@%p bra OUT;|barrier.sync 0;|bra.uni TOP;|OUT:|barrier.sync 0;"),
            None
        );
    }
}
