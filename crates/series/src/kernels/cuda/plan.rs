//! Chooses between the tensor bound, in one of its sizes, and the recurrence.
//!
//! Costs are in clocks of one multiprocessor. They only have to be near enough to rank the kernels.

use finecomb_core::{Context, Result};
use finecomb_gpu::cuda::Gpu;

use super::lists::Lists;
use super::rates::Rates;
use super::sweep::CELL_INSTRUCTIONS;
use super::tensor::{DIMENSIONS, STEP_CELLS, Spectrum, TensorScanner};
use super::variants::{MMA, WGMMA};
use crate::data::Region;
use crate::kernels::prepared::Search;

/// With longer windows, embedding costs more than it saves.
const MAX_WINDOW: usize = 16384;

/// A smaller search is over in milliseconds, and not worth compiling the tensor kernels for.
const MIN_CELLS: u64 = 500_000_000;

/// The recurrence's fixed cost for its narrow first launches, and its cost to prepare one
/// subsequence.
const RECURRENCE_START: f64 = 2e9;
const RECURRENCE_SETUP: f64 = 4000.0;

/// The cost of queueing a pair, and of loading a sample of each of its subsequences.
const QUEUEING: f64 = 70.0;
const LOADING: f64 = 0.15;

/// The number of pairs that seeding refines in vain for each entry.
const SEEDING_PAIRS: f64 = 5.0;

/// The number of pairs that enter a list for each that stays in it.
const ENTRIES: f64 = 3.0;

/// A vector hardly changes while its subsequence shifts by `window / dimensions` points, so the
/// cells around each good match pass too: about this many for each point of that shift.
const PAIRS_PER_SHIFT: f64 = 18.0;

/// A tensor kernel that was chosen by name falls back to the recurrence only if it would refine
/// `FORCED_PAIRS` pairs, and take `FORCED_PATIENCE` times as long as the recurrence.
const FORCED_PAIRS: f64 = 1e8;
const FORCED_PATIENCE: f64 = 5.0;

/// The costs of searching some regions.
struct Costs {
    rates: Rates,
    has_fast_fp64: bool,
    cells: f64,
    /// The fraction of the cells that the scan multiplies.
    multiplied: f64,
    subsequences: f64,
    window: usize,
    k: f64,
}

impl Costs {
    /// The costs if no tiles are multiplied.
    fn new(search: &Search, gpu: &Gpu, kernel: &str, cells: u64, subsequences: usize) -> Self {
        Self {
            rates: Rates::of(gpu.info()).with_kernel(kernel),
            has_fast_fp64: gpu.info().capability.has_fast_fp64(),
            cells: cells as f64,
            multiplied: 0.0,
            subsequences: subsequences as f64,
            window: search.rows.window,
            k: search.k as f64,
        }
    }

    /// The cost of queueing a pair and comparing its samples, which waits mostly for their loads. Where
    /// FP64 is slow, that is the check in FP32.
    fn of_pair(&self) -> f64 {
        QUEUEING + LOADING * self.window as f64
    }

    /// The cost of a pair that enters a list.
    fn of_entry(&self) -> f64 {
        self.of_pair() + if self.has_fast_fp64 { 0.0 } else { self.rates.of_exact(self.window) }
    }

    fn of_scan(&self, dimensions: usize) -> f64 {
        self.cells * self.multiplied * self.rates.of_product(dimensions)
    }

    /// The cost of all that comes before the scan.
    fn of_seeding(&self, dimensions: usize) -> f64 {
        let refining = self.k * (SEEDING_PAIRS * self.of_pair() + ENTRIES * self.of_entry());
        self.subsequences * (self.rates.of_embedding(self.window, dimensions) + refining)
            + self.cells / 20.0 * self.rates.of_product(dimensions)
    }

    /// The cost of the whole search, as estimated before any pairs have been counted.
    fn of_tensor_bound(&self, dimensions: usize) -> f64 {
        let pairs = self.subsequences * PAIRS_PER_SHIFT * self.window as f64 / dimensions as f64;
        self.of_seeding(dimensions) + self.of_scan(dimensions) + pairs * self.of_pair()
    }

    fn of_recurrence(&self) -> f64 {
        RECURRENCE_START
            + self.cells * CELL_INSTRUCTIONS / self.rates.single_products
            + self.subsequences * (RECURRENCE_SETUP + ENTRIES * self.k * self.of_entry())
    }
}

/// The tensor bound, seeded for some regions.
pub(super) struct Plan {
    pub scanner: TensorScanner,
    /// The number of pairs that the scan may still refine before the recurrence takes over.
    pub budget: f64,
}

/// What the planner knows before a rectangle is on the device.
pub(super) struct Planner {
    kernel: &'static str,
    forced: bool,
    spectrum: Spectrum,
    /// The sizes of vector to try, in order.
    pub sizes: Vec<usize>,
}

impl Planner {
    /// Returns `None` if only the recurrence suits the search. `kernel` is the best that the GPU
    /// runs, or the one that was forced.
    pub fn new(
        search: &Search,
        gpu: &Gpu,
        kernel: &'static str,
        context: &Context,
    ) -> Option<Self> {
        let forced = context.kernel().is_some_and(|name| name.eq_ignore_ascii_case(kernel));
        let (cells, ranges) =
            (search.matrix.cells(), [&search.matrix.rows, &search.matrix.columns]);
        let subsequences = Lists::subsequences_in(search, &ranges.map(Clone::clone));
        let costs = Costs::new(search, gpu, kernel, cells, subsequences);
        let could_win = |size| costs.of_tensor_bound(size) < costs.of_recurrence();
        let suits = search.sample.is_none()
            && search.rows.window <= MAX_WINDOW
            && (forced || (cells >= MIN_CELLS && DIMENSIONS.into_iter().any(could_win)));
        if !suits || ![WGMMA.name, MMA.name].contains(&kernel) {
            return None;
        }
        let spectrum = context.install(|| Spectrum::of(search))?;
        let [small, _] = DIMENSIONS;
        let useful = &DIMENSIONS[..if spectrum.fits(small) { 1 } else { 2 }];
        let mut sizes: Vec<_> =
            useful.iter().copied().filter(|&size| spectrum.promises(size)).collect();
        if sizes.is_empty() && forced {
            sizes.extend(useful.last());
        }
        (!sizes.is_empty()).then_some(Self { kernel, forced, spectrum, sizes })
    }

    /// Tries each size of vector on `regions` until one rejects enough pairs. Whatever the outcome,
    /// the lists keep what the trials have found.
    pub fn plan(
        &self,
        lists: &mut Lists,
        regions: &[Region],
        context: &Context,
    ) -> Result<Option<Plan>> {
        let cells = regions.iter().map(Region::cells).sum();
        let costs = Costs {
            multiplied: self.spectrum.multiplied_fraction(),
            ..Costs::new(lists.search, lists.gpu, self.kernel, cells, lists.subsequences())
        };
        let fallback = match self.forced {
            true => FORCED_PATIENCE * costs.of_recurrence() + FORCED_PAIRS * costs.of_pair(),
            false => costs.of_recurrence(),
        };
        let mut sizes = self
            .sizes
            .iter()
            .copied()
            .filter(|&size| self.forced || costs.of_tensor_bound(size) < fallback)
            .peekable();
        while let Some(size) = sizes.next().filter(|_| lists.capacity() >= STEP_CELLS) {
            let mut scanner =
                TensorScanner::new(lists, self.kernel, &self.spectrum, size, context)?;
            scanner.seed(lists, regions, context)?;
            let alternative =
                sizes.peek().map_or(fallback, |&next| costs.of_tensor_bound(next).min(fallback));
            let pairs_within = |cost: f64| (cost - costs.of_scan(size)).max(0.0) / costs.of_pair();
            if scanner.passes_few(lists, regions, pairs_within(alternative))? {
                return Ok(Some(Plan { scanner, budget: 2.0 * pairs_within(fallback) }));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    /// A coefficient is a sum of `window` products in FP32 of two vectors of norm 1, and is then rounded
    /// to a whole number. Sixteen more roundings stand for those of the factors and the scale.
    #[test]
    fn the_error_of_a_place_is_bounded_at_the_longest_window() {
        let constant = |name: &str| -> f64 {
            let after =
                include_str!("tensor/layout.cuh").split_once(&format!("{name} = ")).unwrap().1;
            after.split(['f', ',']).next().unwrap().parse().unwrap()
        };
        let roundings = (super::MAX_WINDOW + 16) as f64 * f64::from(f32::EPSILON) / 2.0;
        let error = 0.5 + constant("PLACE_SCALE") * roundings / (1.0 - roundings);
        assert!(error <= constant("PLACE_ERROR"), "{error}");
    }
}
