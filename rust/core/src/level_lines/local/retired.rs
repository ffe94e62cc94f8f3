//! The chains of lines that have left play.

/// A set of chains, with a filter in front that turns most others away in one look.
pub struct Retired {
    chains: Vec<u32>,
    may_hold: Vec<bool>,
}

impl Retired {
    pub fn new(mut chains: Vec<u32>) -> Self {
        chains.sort_unstable();
        chains.dedup();
        let mut may_hold = vec![false; (64 * chains.len()).next_power_of_two()];
        let mask = may_hold.len() - 1;
        chains
            .iter()
            .for_each(|&chain| may_hold[chain as usize & mask] = true);
        Self { chains, may_hold }
    }

    #[inline]
    pub fn holds(&self, chain: u32) -> bool {
        self.may_hold[chain as usize & (self.may_hold.len() - 1)]
            && self.chains.binary_search(&chain).is_ok()
    }
}
