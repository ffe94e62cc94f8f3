//! Indices gathered by a small integer key, in linear time.

/// The members of each group, in the order in which they were given.
#[derive(Debug, Clone)]
pub struct Groups {
    starts: Vec<usize>,
    members: Vec<u32>,
}

impl Groups {
    /// A counting sort of `(group, member)` pairs, which are listed twice.
    pub fn new<I: Iterator<Item = (usize, u32)>>(groups: usize, pairs: impl Fn() -> I) -> Self {
        let mut starts = vec![0; groups + 2];
        pairs().for_each(|(group, _)| starts[group + 2] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut members = vec![0; total];
        pairs().for_each(|(group, member)| {
            members[starts[group + 1]] = member;
            starts[group + 1] += 1;
        });
        starts.pop();
        Self { starts, members }
    }

    #[inline]
    pub fn of(&self, group: usize) -> &[u32] {
        &self.members[self.starts[group]..self.starts[group + 1]]
    }

    /// Where each group starts among the members, with the end of the last; and the members.
    pub fn into_parts(self) -> (Vec<usize>, Vec<u32>) {
        (self.starts, self.members)
    }
}
