//! Checkpoints and shards as files. `docs/scaling.md` describes the format.

use std::fs::{self, File};
use std::io::{self, BufRead, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use finecomb_core::{
    Error, Piece, Result, Run, Shard, Storage, Store, ensure_memory, large_vec, lock,
};
use flate2::Crc;
use serde::{Deserialize, Serialize};

use crate::OutputFile;

const MAGIC: &str = "finecomb part ";
const VERSION: u32 = 1;

/// A header holds a command line and a few shares for each device.
const MAX_HEADER: u64 = 16 << 20;

/// With parts or batches of a third of this at most, a kill loses under a minute.
pub const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);

/// The command that made a shard, which `finecomb merge` finishes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    /// The folder that it ran in.
    pub folder: String,
    /// Its words, the program first.
    pub arguments: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    search: String,
    fingerprint: String,
    shard: String,
    done: Vec<[u64; 2]>,
    kernels: String,
    origin: Option<Origin>,
    payload_bytes: u64,
}

fn write_piece(piece: &Piece, origin: Option<&Origin>, writer: &mut dyn Write) -> io::Result<()> {
    let header = serde_json::to_string(&Header {
        search: piece.search.clone(),
        fingerprint: piece.fingerprint.clone(),
        shard: piece.shard.to_string(),
        done: piece.done.iter().map(|share| [share.start, share.end]).collect(),
        kernels: piece.kernels.clone(),
        origin: origin.cloned(),
        payload_bytes: piece.payload.len() as u64,
    })?;
    let mut checksum = Crc::new();
    for bytes in [format!("{MAGIC}{VERSION}\n{header}\n").as_bytes(), &piece.payload] {
        checksum.update(bytes);
        writer.write_all(bytes)?;
    }
    writer.write_all(&checksum.sum().to_le_bytes())
}

/// Reads a part of `length` bytes, and checks that it is whole.
fn read_piece(name: &str, reader: impl Read, length: u64) -> Result<(Piece, Option<Origin>)> {
    let refusal = |cause: &str| Error::Data(format!("{name} {cause}"));
    let damaged = || refusal("is damaged or cut short; run its part of the search again");
    let failed = |cause| Error::Io { path: name.into(), cause };
    let (mut reader, mut checksum) = (io::BufReader::new(reader), Crc::new());
    let mut line = |limit| {
        let mut line = Vec::new();
        reader.by_ref().take(limit).read_until(b'\n', &mut line).map_err(failed)?;
        checksum.update(&line);
        Ok(line)
    };
    let first = line(MAGIC.len() as u64 + 12)?;
    match String::from_utf8_lossy(&first)
        .strip_prefix(MAGIC)
        .map(|version| version.trim_end().parse())
    {
        Some(Ok(VERSION)) => {}
        Some(Ok(newer)) if newer > VERSION => {
            return Err(refusal(&format!(
                "has format version {newer}, and needs a newer finecomb"
            )));
        }
        None if !MAGIC.as_bytes().starts_with(&first) => {
            return Err(refusal("is not a shard or a checkpoint of finecomb"));
        }
        _ => return Err(damaged()),
    }
    let second = line(MAX_HEADER)?;
    let header: Header = serde_json::from_slice(&second).map_err(|_| damaged())?;
    if length.checked_sub((first.len() + second.len() + 4) as u64) != Some(header.payload_bytes) {
        return Err(damaged());
    }
    ensure_memory(header.payload_bytes, &format!("reading {name}"), "use a larger machine")?;
    let (mut payload, mut stored) = (large_vec(header.payload_bytes as usize), [0; 4]);
    let read = reader.by_ref().take(header.payload_bytes).read_to_end(&mut payload);
    read.and_then(|_| reader.read_exact(&mut stored)).map_err(failed)?;
    checksum.update(&payload);
    let shard = header
        .shard
        .parse()
        .ok()
        .filter(|_| checksum.sum().to_le_bytes() == stored)
        .ok_or_else(damaged)?;
    let Header { search, fingerprint, done, kernels, origin, .. } = header;
    let done = done.into_iter().map(|[start, end]| start..end).collect();
    Ok((
        Piece { search, fingerprint, shard, done, kernels: crate::printable(&kernels), payload },
        origin,
    ))
}

fn read_file(path: &Path) -> Result<(Piece, Option<Origin>)> {
    let failed = |cause| Error::Io { path: path.into(), cause };
    let file = File::open(path).map_err(failed)?;
    let length = file.metadata().map_err(failed)?.len();
    read_piece(&path.display().to_string(), file, length)
}

/// The command that made the shard at `path`.
pub fn origin_of(path: &Path) -> Result<Origin> {
    read_file(path)?.1.ok_or_else(|| {
        Error::Data(format!("{} was not written by a command with --shard and -o", path.display()))
    })
}

/// The place of one shard: a file, or bytes to send elsewhere.
pub struct Part {
    place: Place,
    saved: AtomicBool,
}

enum Place {
    Existing(PathBuf),
    New(OutputFile, Option<Origin>),
    Memory(Mutex<Vec<u8>>),
}

impl Part {
    fn at(place: Place) -> Arc<Self> {
        Arc::new(Self { place, saved: AtomicBool::new(false) })
    }

    /// A shard to read.
    pub fn existing(path: PathBuf) -> Arc<Self> {
        Self::at(Place::Existing(path))
    }

    /// A shard to write.
    pub fn file(output: OutputFile, origin: Option<Origin>) -> Arc<Self> {
        Self::at(Place::New(output, origin))
    }

    /// A shard in memory, to read or to replace.
    pub fn memory(bytes: Vec<u8>) -> Arc<Self> {
        Self::at(Place::Memory(Mutex::new(bytes)))
    }

    /// Takes the bytes of a shard in memory.
    pub fn take_bytes(&self) -> Vec<u8> {
        let Place::Memory(bytes) = &self.place else { return Vec::new() };
        std::mem::take(&mut lock(bytes))
    }

    /// Turns the outcome of a search that was to store its shard here into that of the storing.
    pub fn confirm<T>(&self, outcome: Result<T>) -> Result<()> {
        match outcome {
            Err(Error::Cancelled) if self.saved.load(Relaxed) => Ok(()),
            Err(error) => Err(error),
            Ok(_) => Err(Error::Usage("this computation cannot be split into shards".into())),
        }
    }
}

impl Store for Part {
    fn name(&self) -> String {
        match &self.place {
            Place::Existing(path) => path.display().to_string(),
            Place::New(output, _) => output.path().display().to_string(),
            Place::Memory(_) => "a worker's shard".into(),
        }
    }

    fn load(&self) -> Result<Option<Piece>> {
        let (piece, _) = match &self.place {
            Place::Existing(path) => read_file(path),
            Place::New(output, _) => read_file(output.path()),
            Place::Memory(_) => {
                let bytes = self.take_bytes();
                read_piece(&self.name(), &bytes[..], bytes.len() as u64)
            }
        }?;
        Ok(Some(piece))
    }

    fn save(&self, piece: &Piece) -> Result<()> {
        let failed = |cause| Error::Io { path: self.name().into(), cause };
        match &self.place {
            Place::Existing(_) => Err(failed(ErrorKind::PermissionDenied.into())),
            Place::New(output, origin) => {
                output.write(|writer| write_piece(piece, origin.as_ref(), writer))
            }
            Place::Memory(bytes) => write_piece(piece, None, &mut *lock(bytes)).map_err(failed),
        }?;
        self.saved.store(true, Relaxed);
        Ok(())
    }
}

/// A run's file in a folder of checkpoints.
pub struct Checkpoint(PathBuf);

impl Checkpoint {
    /// Makes the folder, and checks that it can be written. Each shard has a file of its own there.
    pub fn new(folder: &Path, shard: Option<Shard>) -> Result<Arc<Self>> {
        let name = shard.map_or("checkpoint".into(), |shard| {
            format!("checkpoint-{}-of-{}", shard.index(), shard.count())
        });
        let checkpoint = Self(folder.join(name));
        let usable = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
        usable.map_err(|cause| checkpoint.unwritable(cause))?;
        Ok(Arc::new(checkpoint))
    }

    fn unwritable(&self, cause: io::Error) -> Error {
        let cause = io::Error::new(cause.kind(), format!("cannot write the checkpoint: {cause}"));
        Error::Io { path: self.0.clone(), cause }
    }
}

impl Store for Checkpoint {
    fn name(&self) -> String {
        self.0.display().to_string()
    }

    fn load(&self) -> Result<Option<Piece>> {
        match read_file(&self.0) {
            Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::NotFound => Ok(None),
            read => Ok(Some(read?.0)),
        }
    }

    /// The name of the unfinished file is fixed, so kills leave one at most.
    fn save(&self, piece: &Piece) -> Result<()> {
        let unfinished = self.0.with_extension("new");
        let write = || {
            let mut writer = BufWriter::new(File::create(&unfinished)?);
            write_piece(piece, None, &mut writer)?;
            writer.into_inner()?.sync_all()?;
            fs::rename(&unfinished, &self.0)
        };
        write().map_err(|cause| {
            let _ = fs::remove_file(&unfinished);
            self.unwritable(cause)
        })
    }
}

/// `run`, saving its search in `folder` every 30 seconds and resuming from what is there.
pub fn checkpoint(mut run: Run, folder: impl AsRef<Path>) -> Result<Run> {
    Storage::of(&mut run).checkpoint =
        Some((Checkpoint::new(folder.as_ref(), None)?, CHECKPOINT_INTERVAL));
    Ok(run)
}

/// Runs one shard of the search that `search` starts, and writes it to `path`.
pub fn shard<T>(
    mut run: Run,
    shard: Shard,
    path: impl AsRef<Path>,
    search: impl FnOnce(&Run) -> Result<T>,
) -> Result<()> {
    let part = Part::file(OutputFile::new(path.as_ref(), None::<&Path>)?, None);
    Storage::of(&mut run).shard = Some((shard, part.clone()));
    part.confirm(search(&run))
}

/// `run`, taking its search's work from the shards in `paths` instead of doing it.
pub fn merge<P: AsRef<Path>>(mut run: Run, paths: impl IntoIterator<Item = P>) -> Result<Run> {
    let parts: Vec<_> =
        paths.into_iter().map(|path| Part::existing(path.as_ref().into()) as _).collect();
    if parts.is_empty() {
        return Err(Error::Usage("there are no shards to merge".into()));
    }
    Storage::of(&mut run).merge = parts;
    Ok(run)
}
