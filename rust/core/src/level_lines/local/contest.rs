//! Which of a region's meaningful lines are kept (equation 9), and which go with them.

use crate::level_lines::line::{Kind, Line};
use crate::level_lines::sections::{reach, run_side_by_side};

/// A meaningful line. Lines are numbered depth first, so it encloses those up to `end`.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub line: u32,
    pub end: u32,
    pub log10_nfa: f64,
}

/// The tree of the entries, which are in the order of their lines.
pub struct Contest<'a> {
    entries: &'a [Entry],
    lines: &'a [Line],
    parents: Vec<Option<usize>>,
}

impl<'a> Contest<'a> {
    pub fn new(entries: &'a [Entry], lines: &'a [Line]) -> Self {
        let mut around: Vec<usize> = Vec::new();
        let parents = entries.iter().enumerate().map(|(number, entry)| {
            while around
                .pop_if(|outer| entries[*outer].end <= entry.line)
                .is_some()
            {}
            let parent = around.last().copied();
            around.push(number);
            parent
        });
        Self {
            entries,
            lines,
            parents: parents.collect(),
        }
    }

    fn line(&self, entry: usize) -> &Line {
        &self.lines[self.entries[entry].line as usize]
    }

    /// The entries that beat all they enclose and are beaten by none around them, best first. In
    /// a tie the innermost wins. While a spanning line is meaningful, only those take part.
    fn winners(&self) -> Vec<usize> {
        let count = self.entries.len();
        let is_spanning = |entry: usize| self.line(entry).kind == Kind::Spanning;
        let spanning_first = (0..count).any(is_spanning);
        let takes_part = |entry: usize| is_spanning(entry) == spanning_first;
        let score = |entry: usize| takes_part(entry).then(|| self.entries[entry].log10_nfa);
        let least = |best: f64, entry: usize| score(entry).map_or(best, |score| best.min(score));

        let (mut inner, mut outer) = (vec![f64::INFINITY; count], vec![f64::INFINITY; count]);
        let links = || (0..count).filter_map(|entry| Some((entry, self.parents[entry]?)));
        for (entry, parent) in links().rev() {
            inner[parent] = inner[parent].min(least(inner[entry], entry));
        }
        for (entry, parent) in links() {
            outer[entry] = least(outer[parent], parent);
        }
        let wins =
            |&entry: &usize| score(entry).is_some_and(|s| s < inner[entry] && s <= outer[entry]);
        let mut winners: Vec<usize> = (0..count).filter(wins).collect();
        winners.sort_by(|&a, &b| {
            self.entries[a]
                .log10_nfa
                .total_cmp(&self.entries[b].log10_nfa)
        });
        winners
    }

    /// Each winner with the entries, by level, of its monotone section and of those whose open
    /// lines run side by side with it. A winner in a better one's bundle is left out.
    pub fn bundles(
        &self,
        same_inside: impl Fn(u32, u32) -> bool,
        width: usize,
    ) -> Vec<(usize, Vec<usize>)> {
        let count = self.entries.len();
        let mut children = vec![0; count];
        self.parents
            .iter()
            .flatten()
            .for_each(|&parent| children[parent] += 1);
        // An only child comes right after its parent, so each section is a range of entries.
        let goes_on = |entry: usize| {
            children[entry] == 1
                && same_inside(self.entries[entry].line, self.entries[entry + 1].line)
        };
        let section = |entry: usize| {
            let first = (0..entry).rev().take_while(|&e| goes_on(e)).last();
            let last = (entry..count).find(|&e| !goes_on(e));
            first.unwrap_or(entry)..=last.unwrap_or(entry)
        };

        let start_row = |entry: usize| self.line(entry).start.middle(width)[1];
        let open = (0..count).filter(|&entry| !self.line(entry).is_closed());
        let mut open: Vec<(f64, usize)> = open.map(|entry| (start_row(entry), entry)).collect();
        open.sort_by(|a, b| a.0.total_cmp(&b.0));
        let beside = |entry: usize| {
            let (line, row) = (self.line(entry), start_row(entry));
            let reach = if line.is_closed() { -1.0 } else { reach(line) };
            let near = &open[open.partition_point(|other| other.0 < row - reach)..];
            let near = near.iter().take_while(move |other| other.0 <= row + reach);
            near.map(|other| other.1)
                .filter(move |&e| run_side_by_side(line, self.line(e), width))
        };

        let mut is_taken = vec![false; count];
        let mut bundles = Vec::new();
        for winner in self.winners() {
            if is_taken[winner] {
                continue;
            }
            let mut bundle = Vec::new();
            for entry in [winner].into_iter().chain(beside(winner)) {
                if !is_taken[entry] {
                    is_taken[section(entry)].fill(true);
                    bundle.extend(section(entry));
                }
            }
            bundle.sort_by_key(|&entry| self.line(entry).level);
            bundles.push((winner, bundle));
        }
        bundles
    }
}
