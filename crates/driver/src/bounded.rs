//! Reads files and streams up to a limit, since any of them may be huge or endless.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

/// How many bytes are read before `can_start` is asked.
const HEAD_BYTES: usize = 4096;

/// The size limit and the expected start of one kind of input.
#[derive(Clone, Copy)]
pub(crate) struct Bound {
    pub max_bytes: usize,
    /// Whether such an input can start with these bytes. If not, the rest is not read, and the
    /// parser says what is wrong with the start.
    pub can_start: fn(&[u8]) -> bool,
}

impl Bound {
    pub const fn any(max_bytes: usize) -> Self {
        Self {
            max_bytes,
            can_start: |_| true,
        }
    }

    pub const fn json_object(max_bytes: usize) -> Self {
        Self {
            max_bytes,
            can_start: |head| matches!(first_of_text(head), None | Some(b'{')),
        }
    }

    /// `None` if the file is past the limit.
    pub fn read(self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        let file = File::open(path)?;
        match usize::try_from(file.metadata()?.len()) {
            // A pipe or a device reports length 0, so `read_stream` checks the limit again.
            Ok(length) if length <= self.max_bytes => self.read_stream(file, length),
            _ => Ok(None),
        }
    }

    /// Reads only a regular file. For paths that the user did not give, where a pipe would block
    /// unexpectedly.
    pub fn read_regular(self, path: &Path) -> io::Result<Vec<u8>> {
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        self.read(path)?
            .ok_or_else(|| io::Error::other(self.excess()))
    }

    pub fn read_stream(
        self,
        stream: impl Read,
        expected_bytes: usize,
    ) -> io::Result<Option<Vec<u8>>> {
        let mut stream = stream.take(self.max_bytes as u64 + 1);
        let mut bytes = Vec::new();
        (&mut stream)
            .take(HEAD_BYTES as u64)
            .read_to_end(&mut bytes)?;
        // A short head means end of file. Reading again would make a terminal wait for a second
        // Ctrl-D.
        if bytes.len() == HEAD_BYTES && (self.can_start)(&bytes) {
            bytes.try_reserve_exact(expected_bytes.saturating_sub(HEAD_BYTES))?;
            stream.read_to_end(&mut bytes)?;
        }
        Ok((bytes.len() <= self.max_bytes).then_some(bytes))
    }

    pub fn excess(self) -> String {
        format!(
            "it is past a limit: it is larger than {} bytes",
            self.max_bytes
        )
    }
}

/// The first byte after any byte order mark and white space.
pub(crate) fn first_of_text(bytes: &[u8]) -> Option<u8> {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    text.trim_ascii_start().first().copied()
}

/// Whether the file at `path` is a regular one with just these bytes.
pub fn holds(path: &Path, bytes: &[u8]) -> bool {
    let present = Bound::any(bytes.len()).read_regular(path);
    present.is_ok_and(|present| present == bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_is_read_up_to_the_limit_and_no_further() {
        let bound = Bound::json_object(10_000);
        let read = |length| bound.read_stream(io::repeat(b'{').take(length), 0).unwrap();
        assert_eq!(read(10_000), Some(vec![b'{'; 10_000]));
        assert_eq!(read(10_001), None);
        assert_eq!(read(u64::MAX), None);
    }
}
