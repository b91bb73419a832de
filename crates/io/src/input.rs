//! A file or standard input, in memory.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Read;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use finecomb_core::{Error, Result, ensure_memory};
use flate2::read::MultiGzDecoder;

/// The memory at hand is checked after this many bytes, and again whenever they have doubled.
const FIRST_STEP: u64 = 32 << 20;

/// The encoding is guessed from this many bytes after the first that is not ASCII.
const ENCODING_SAMPLE: usize = 256 << 10;

/// The content of an input, and its name for messages.
pub struct Input {
    name: String,
    bytes: Vec<u8>,
}

impl Input {
    /// Reads a file, or standard input for `-`, and unpacks it if it is gzipped.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let input = Self::open_verbatim(path)?;
        match input.gunzip() {
            // Raw numbers can begin like gzip by chance, so damage needs the name as a witness.
            Err(Error::Io { .. })
                if matches!(&*input.extension(), "tsb" | "bin") && !is_gz(path) =>
            {
                Ok(input)
            }
            Err(Error::Io { cause, .. }) => {
                Err(input.error(format_args!("the gzip data are damaged or cut short ({cause})")))
            }
            unpacked => Ok(unpacked?.unwrap_or(input)),
        }
    }

    /// Like [`open`](Self::open), but never unpacks.
    pub fn open_verbatim(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path == "-" {
            return Self::from_reader("standard input", std::io::stdin().lock());
        }
        let failed = |cause| Error::Io { path: path.into(), cause };
        let file = std::fs::File::open(path).map_err(failed)?;
        Self::from_reader(path.display().to_string(), file)
    }

    /// An input that is already in memory.
    pub fn from_bytes(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: bytes.into() }
    }

    pub(crate) fn from_reader(name: impl Into<String>, mut reader: impl Read) -> Result<Self> {
        let (name, mut bytes) = (name.into(), Vec::new());
        loop {
            let step = FIRST_STEP.max(bytes.len() as u64);
            ensure_memory(step, &format!("reading more of {name}"), "split the file")?;
            let read = reader.by_ref().take(step).read_to_end(&mut bytes);
            if (read.map_err(|cause| Error::Io { path: (&name).into(), cause })? as u64) < step {
                return Ok(Self { name, bytes });
            }
        }
    }

    fn gunzip(&self) -> Result<Option<Self>> {
        let is_gzip = self.bytes.starts_with(&[0x1f, 0x8b, 8]);
        is_gzip
            .then(|| Self::from_reader(&self.name, MultiGzDecoder::new(self.bytes())))
            .transpose()
    }

    /// The path as it was given, or `standard input`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The extension in lower case, without `.gz`; empty if there is none.
    pub fn extension(&self) -> String {
        let name = self.name.to_lowercase();
        let extension = Path::new(name.trim_end_matches(".gz")).extension();
        extension.unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The content.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The content, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The content as text. UTF-8 is not copied.
    pub fn text(&self) -> Cow<'_, str> {
        let end = self.bytes.len().min(Encoding::ascii_valid_up_to(&self.bytes) + ENCODING_SAMPLE);
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&self.bytes[..end], end == self.bytes.len());
        detector.guess(None, Utf8Detection::Allow).decode(&self.bytes).0
    }

    /// An error about this input's content: `NAME: message`.
    pub fn error(&self, message: impl Display) -> Error {
        Error::Data(format!("{}: {message}", self.name))
    }
}

fn is_gz(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}
