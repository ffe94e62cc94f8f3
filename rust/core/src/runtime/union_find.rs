//! Disjoint sets of consecutive integers. A set's root is its least member.

#[derive(Debug, Clone, Default)]
pub struct UnionFind {
    parent: Vec<u32>,
}

impl UnionFind {
    pub fn new(members: usize) -> Self {
        Self {
            parent: (0..members as u32).collect(),
        }
    }

    /// Adds a set of one, and returns its member.
    #[inline]
    pub fn add(&mut self) -> u32 {
        let member = self.parent.len() as u32;
        self.parent.push(member);
        member
    }

    #[inline]
    pub fn find(&mut self, mut member: u32) -> u32 {
        loop {
            let parent = self.parent[member as usize];
            let grandparent = self.parent[parent as usize];
            if parent == grandparent {
                return parent;
            }
            self.parent[member as usize] = grandparent;
            member = grandparent;
        }
    }

    #[inline]
    pub fn union(&mut self, a: u32, b: u32) {
        let (a, b) = (self.find(a), self.find(b));
        self.parent[a.max(b) as usize] = a.min(b);
    }

    /// Numbers the sets from 0. Returns each member's number, and how many sets there are.
    pub fn into_labels(self) -> (Vec<u32>, usize) {
        let (mut labels, mut sets) = (self.parent, 0);
        for member in 0..labels.len() {
            // Parents precede their children, so theirs is already a label.
            let parent = labels[member] as usize;
            labels[member] = if parent == member {
                sets
            } else {
                labels[parent]
            };
            sets += u32::from(parent == member);
        }
        (labels, sets as usize)
    }
}
