//! One run of a request: its settings, the files that it reads and writes, and what it has said.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use finecomb_core::{
    Context, Device, Devices, Error, Observer, Remedy, Result, Run, Storage, lock, spawn,
};
use finecomb_io::{Format, OutputFile};

/// The files that a request has read, and the notes and warnings that it has given.
#[derive(Default)]
pub(super) struct Log {
    pub inputs: Vec<PathBuf>,
    /// The inputs whose size a report leaves out.
    pub secrets: Vec<PathBuf>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// An observer that logs notes and warnings, and passes everything on to the caller's run.
struct Logger {
    run: Run,
    log: Arc<Mutex<Log>>,
}

impl Observer for Logger {
    fn progress(&self, done: u64, total: u64) {
        self.run.progress(done, total);
    }

    fn stage(&self, name: &str) {
        self.run.stage(name);
    }

    fn note(&self, message: &str) {
        lock(&self.log).notes.push(message.into());
        self.run.note(message);
    }

    fn warning(&self, message: &str) {
        lock(&self.log).warnings.push(message.into());
        self.run.warning(message);
    }

    fn spell(&self, remedy: Remedy) -> String {
        self.run.spell(remedy)
    }
}

/// An observer that only spells remedies.
struct Speller(Run);

impl Observer for Speller {
    fn spell(&self, remedy: Remedy) -> String {
        self.0.spell(remedy)
    }
}

/// What a request runs in. Every path passes through it, so no output can replace an input.
pub struct Invocation {
    run: Run,
    devices: Devices,
    storage: Storage,
    folder: PathBuf,
    table_format: Option<Format>,
    outputs: Mutex<Vec<OutputFile>>,
    pub(super) log: Arc<Mutex<Log>>,
}

impl Invocation {
    /// Checks the settings of `run`, so that bad ones fail before any input is read.
    pub fn new(run: &Run) -> Result<Self> {
        let log = Arc::<Mutex<Log>>::default();
        let mut run = run.clone().observer(Arc::new(Logger { run: run.clone(), log: log.clone() }));
        Ok(Self {
            devices: Context::check_settings(&run)?,
            storage: Storage::of(&mut run).clone(),
            run,
            folder: PathBuf::new(),
            table_format: None,
            outputs: Mutex::default(),
            log,
        })
    }

    /// Makes the search keep checkpoints, run one shard, or merge shards.
    pub fn set_storage(&mut self, storage: Storage) {
        *Storage::of(&mut self.run) = storage.clone();
        self.storage = storage;
    }

    /// Makes relative paths start from `folder` from now on, in place of the working directory.
    pub fn set_folder(&mut self, folder: PathBuf) {
        self.folder = folder;
    }

    /// Checks the file that the table is going to, and returns it with its format.
    pub fn table_output(&mut self, path: &Path) -> Result<(Format, OutputFile)> {
        let file = self.output(path)?;
        Ok((*self.table_format.insert(Format::of(path)?), file))
    }

    /// Checks the file of any further table, such as a summary, and returns it with its format.
    pub(crate) fn further_table(
        &self,
        path: Option<PathBuf>,
    ) -> Result<Option<(Format, OutputFile)>> {
        path.map(|path| Ok((Format::of(&path)?, self.output(&path)?))).transpose()
    }

    /// The run for the engines. It is also the observer for readers, notes, warnings and remedies.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The invocation for one part of the work of `run`. It reports no progress, and its notes and
    /// warnings stay with it until they are taken.
    pub(super) fn part(run: Run) -> Result<Self> {
        Self::new(&run.clone().observer(Arc::new(Speller(run))))
    }

    /// Its notes and its warnings so far.
    pub(super) fn take_messages(&self) -> [Vec<String>; 2] {
        let mut log = lock(&self.log);
        [std::mem::take(&mut log.notes), std::mem::take(&mut log.warnings)]
    }

    /// The checkpoint, shard or merge that the search is to use.
    pub(crate) fn storage(&self) -> &Storage {
        &self.storage
    }

    /// Where `path` leads, without noting it as an input.
    pub(crate) fn resolve(&self, path: &Path) -> PathBuf {
        if path == "-" { path.into() } else { self.folder.join(path) }
    }

    /// Notes that `path` is about to be read, and returns the path to open. It fails for an output.
    pub fn input(&self, path: &Path) -> Result<PathBuf> {
        if path == "-" && self.storage.shard.is_some() {
            return Err(Error::Usage(
                "merging reads the input again, so a shard needs a file, not standard input".into(),
            ));
        }
        let path = self.resolve(path);
        lock(&self.outputs).iter().try_for_each(|output| output.ensure_spares(&path))?;
        lock(&self.log).inputs.push(path.clone());
        Ok(path)
    }

    /// Like [`input`](Self::input), for a file that holds a secret. No report gives its size.
    pub(crate) fn secret_input(&self, path: &Path) -> Result<PathBuf> {
        self.input(path).inspect(|path| lock(&self.log).secrets.push(path.clone()))
    }

    /// Checks, before the work, that `path` can be written and is no input or other output.
    pub fn output(&self, path: &Path) -> Result<OutputFile> {
        let file = OutputFile::new(self.resolve(path), &lock(&self.log).inputs)?;
        let mut outputs = lock(&self.outputs);
        outputs.iter().try_for_each(|other| other.ensure_distinct(&file))?;
        outputs.push(file.clone());
        Ok(file)
    }

    /// Fails, before the work, if the table's file cannot hold `rows` rows.
    pub(crate) fn ensure_table_holds(&self, rows: usize) -> Result<()> {
        self.table_format.map_or(Ok(()), |format| format.ensure_holds(rows))
    }

    /// Runs `work` while any CUDA GPUs that were named are opened, which takes as long as reading a
    /// large input.
    pub(super) fn opening_gpus<T>(&self, work: impl FnOnce() -> T) -> T {
        let is_cuda = |device: &Device| matches!(device, Device::EveryCuda | Device::Cuda(_));
        std::thread::scope(|scope| {
            if matches!(&self.devices, Devices::Named(named) if named.iter().any(is_cuda)) {
                // Without this thread, they are opened later.
                let _ = spawn(scope, || finecomb_gpu::open_named(&self.devices));
            }
            work()
        })
    }
}
