//! From the byte offsets that the Markdown parser gives to the lines that people count.

/// Finds the line on which an offset lies.
pub struct LineIndex(Vec<usize>);

impl LineIndex {
    pub fn new(text: &str) -> Self {
        let mut starts = vec![0];
        starts.extend(text.match_indices('\n').map(|(at, _)| at + 1));
        Self(starts)
    }

    /// Counted from 0.
    pub fn line(&self, offset: usize) -> usize {
        self.0.partition_point(|start| *start <= offset) - 1
    }

    pub fn start_of_line(&self, offset: usize) -> usize {
        self.0[self.line(offset)]
    }
}
