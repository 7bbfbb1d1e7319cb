//! Seeded choices, and the two variables that make a search long.

/// How many cases to try: `MHP_SEARCH`, or else `quick`.
pub fn search(quick: u64) -> u64 {
    variable("MHP_SEARCH").unwrap_or(quick)
}

fn variable(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|it| it.parse().expect(name))
}

pub struct Dice(u64);

impl Dice {
    /// One of the sequences of `MHP_SEED`.
    pub fn new(sequence: u64) -> Self {
        Self(variable("MHP_SEED").unwrap_or_default() << 32 | sequence)
    }

    /// By SplitMix64.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }
}
