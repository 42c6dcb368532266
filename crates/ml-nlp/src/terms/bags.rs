//! Documents as bags of numbered terms, laid out so that they can become a matrix in place.

/// The terms of some documents, each with its count.
pub(crate) struct Bags {
    /// A term's number above its count, so that entries sort by number.
    pub(super) entries: Vec<u64>,
    /// Where each document's entries start, and where the last one's end.
    offsets: Vec<usize>,
}

impl Default for Bags {
    fn default() -> Self {
        Self { entries: Vec::new(), offsets: vec![0] }
    }
}

impl Bags {
    /// In [`renumber`](Self::renumber), the number of a term to leave out.
    pub(super) const DROPPED: u32 = u32::MAX;

    /// With the room that prose usually needs. Growing in steps would leave holes in the heap.
    pub(crate) fn for_documents(documents: &[&str]) -> Self {
        let n_bytes: usize = documents.iter().map(|document| document.len()).sum();
        Self { entries: Vec::with_capacity(n_bytes / 5), ..Self::default() }
    }

    /// The documents of all `parts`, in their order.
    pub(crate) fn concat(parts: impl IntoIterator<Item = Self>) -> Self {
        let append = |mut all: Self, more: Self| {
            all.offsets.extend(more.offsets[1..].iter().map(|end| all.entries.len() + end));
            all.entries.reserve_exact(more.entries.len());
            all.entries.extend(more.entries);
            all
        };
        parts.into_iter().reduce(append).unwrap_or_default()
    }

    pub(crate) fn push(&mut self, number: u32, count: i32) {
        self.entries.push(u64::from(number) << 32 | u64::from(count as u32));
    }

    pub(crate) fn end_document(&mut self) {
        self.offsets.push(self.entries.len());
    }

    pub(crate) fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// The number and the count of each term between two [`offsets`](Self::offsets).
    pub(crate) fn between(&self, start: usize, end: usize) -> impl Iterator<Item = (usize, i32)> {
        self.entries[start..end].iter().map(|&entry| ((entry >> 32) as usize, entry as i32))
    }

    /// The offsets, and the number of each entry.
    pub(crate) fn into_layout(self) -> (Vec<usize>, Vec<usize>) {
        let mut numbers =
            Vec::from_iter(self.entries.into_iter().map(|entry| (entry >> 32) as usize));
        numbers.shrink_to_fit();
        (self.offsets, numbers)
    }

    /// Gives each term its entry of `numbers`, and sorts each document by those.
    pub(super) fn renumber(&mut self, numbers: &[u32]) {
        let (entries, mut start, mut len) = (&mut self.entries[..], 0, 0);
        for end in &mut self.offsets[1..] {
            let first = len;
            for at in start..*end {
                let entry = entries[at];
                let number = numbers[(entry >> 32) as usize];
                entries[len] = u64::from(number) << 32 | entry & 0xffff_ffff;
                len += usize::from(number != Self::DROPPED);
            }
            entries[first..len].sort_unstable();
            (start, *end) = (*end, len);
        }
        self.entries.truncate(len);
    }
}
