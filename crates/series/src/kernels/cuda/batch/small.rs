//! One small search, laid out on the host as `batch.cu` takes it.

use finecomb_gpu::mirror;

use crate::data::{Marked, Options, Region};
use crate::exact::{Kind, kinds_of, scale_for};

pub(super) const WARP: usize = 32;

/// The diagonals of a lane, and of a warp.
pub(super) const GROUP: usize = 8;
const WIDTH: usize = WARP * GROUP;

/// The samples before and after a series. A warp reads no further beyond it.
const MARGIN: usize = WIDTH + 2 * WARP;

/// A rank, which is up to twice a series' length, shares a word with its key.
pub(super) const RANK_BITS: u32 = 21;

/// Beyond these sizes, the kernels for a single search are faster.
pub(super) const MAX_CELLS: u64 = 1 << 32;
const MAX_WINDOW: usize = 2048;

mirror! {
    /// A series among the positions of a batch. `batch.cu` describes the fields.
    pub(super) struct Piece = "Piece" {
        pub start: u32,
        pub end: u32,
        pub first: u32,
        pub count: u32,
        scale: f64,
    }
}

mirror! {
    /// A search in a batch. `batch.cu` describes the fields.
    pub(super) struct Description = "SmallSearch" {
        pub pieces: [Piece; 2] = "rows, columns",
        noise_floor: f64,
        window: i32,
        exclusion: i32,
        pub sides: i32,
        first_diagonal: i32,
        height: i32,
        tiles: u32,
        pub first_unit: u32,
    }
}

/// A search whose positions and units count from 0.
pub(crate) struct SmallSearch {
    pub(super) samples: Vec<f64>,
    /// The [`Kind`] at each position, apart from the noise floor.
    pub(super) kinds: Vec<u8>,
    pub(super) description: Description,
    pub(super) units: u32,
    pub(super) cells: u64,
    /// The number of subsequences that touch a gap, in the series and in the second one.
    pub gaps: [usize; 2],
}

impl SmallSearch {
    /// Whether a batch can take a search of so many `cells`, whose longer series has so many `points`.
    pub fn fits(options: &Options, points: usize, cells: f64) -> bool {
        options.normalize
            && options.k == 1
            && options.fraction - options.skipped_fraction == 1.0
            && options.window <= MAX_WINDOW
            && points < 1 << (RANK_BITS - 1)
            && cells <= MAX_CELLS as f64
    }

    pub fn new(series: Marked, against: Option<Marked>, options: &Options) -> Self {
        let (mut samples, mut kinds, window) = (Vec::new(), Vec::new(), options.window);
        let (rows, row_gaps) = append(series, window, &mut samples, &mut kinds);
        let second = against.map(|against| append(against, window, &mut samples, &mut kinds));
        let (columns, column_gaps) = second.unwrap_or((rows, 0));
        let [height, width] = [rows.count, columns.count].map(|count| count as usize);
        let exclusion = against.is_none().then(|| options.exclusion_zone().min(height));
        let matrix = Region::whole(height, width, exclusion);
        let offset = i64::from(columns.first - rows.first);
        let first_diagonal = (matrix.diagonals.start + offset) & -(GROUP as i64);
        let bands = ((matrix.diagonals.end + offset - first_diagonal) as usize).div_ceil(WIDTH);
        // Recomputing the sums at the top of a unit is then a small part of its cost.
        let unit_height = (8 * window).max(1024);
        let tiles = height.min(width + WIDTH).div_ceil(unit_height);
        let description = Description {
            pieces: [rows, columns],
            noise_floor: options.noise_floor,
            window: window as i32,
            exclusion: exclusion.map_or(-1, |zone| zone as i32),
            sides: (options.sides && against.is_none()).into(),
            first_diagonal: first_diagonal as i32,
            height: unit_height as i32,
            tiles: tiles as u32,
            first_unit: 0,
        };
        let (units, gaps) = ((bands * tiles) as u32, [row_gaps, column_gaps]);
        Self { samples, kinds, description, units, cells: matrix.cells(), gaps }
    }
}

/// Appends a series between its margins, and returns where it lies and how many of its subsequences
/// touch a gap. A gap repeats the sample before it.
fn append(
    series: Marked,
    window: usize,
    samples: &mut Vec<f64>,
    kinds: &mut Vec<u8>,
) -> (Piece, usize) {
    let (start, own) = (samples.len(), kinds_of(series, window, true));
    let end = (start + series.values.len() + 2 * MARGIN).next_multiple_of(WARP);
    let mut last = series.values.iter().copied().find(|it| it.is_finite()).unwrap_or(0.0);
    let mut greatest = 0.0;
    samples.reserve(end - start);
    samples.resize(start + MARGIN, last);
    samples.extend(series.values.iter().map(|&value| {
        last = if value.is_finite() { value } else { last };
        greatest = last.abs().max(greatest);
        last
    }));
    samples.resize(end, last);
    kinds.resize(start + MARGIN, Kind::Gap as u8);
    kinds.extend(own.iter().map(|&kind| kind as u8));
    kinds.resize(end, Kind::Gap as u8);
    let [start, end, first, count] = [start, end, start + MARGIN, own.len()].map(|it| it as u32);
    let gaps = own.iter().filter(|&&kind| kind == Kind::Gap).count();
    (Piece { start, end, first, count, scale: scale_for(greatest) }, gaps)
}
