//! `split_once` for the lines of a long log.

pub(super) trait Cut {
    /// As `split_once`, without the set-up that its search spends on every call.
    fn cut(&self, marker: &str) -> Option<(&str, &str)>;
}

impl Cut for str {
    fn cut(&self, marker: &str) -> Option<(&str, &str)> {
        // Blanks are everywhere, so the search is for the marker's first other byte.
        let lead = marker.bytes().position(|byte| byte != b' ').unwrap_or(0);
        let mut starts =
            memchr::memchr_iter(*marker.as_bytes().get(lead)?, self.as_bytes().get(lead..)?);
        let start =
            starts.find(|start| self.as_bytes()[*start..].starts_with(marker.as_bytes()))?;
        Some((&self[..start], &self[start + marker.len()..]))
    }
}
