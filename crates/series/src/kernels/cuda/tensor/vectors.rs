//! The embedded subsequences on the device, and the launches of `arrange.cu`.
#![allow(unsafe_code)]

use std::ops::Range;

use finecomb_core::{Context, Result};
use finecomb_gpu::cuda::{Address, Buffer, Buffers, Gpu, Kernel};
use finecomb_gpu::{Source, mirror};

use super::blocks::{BLOCK_ROWS, Block, TILE};
use super::layout::{Layout, RowTerms, TileSummary};
use super::order::{self, BUCKETS};
use super::spectrum::Spectrum;
use crate::data::{chunks, split_range};
use crate::kernels::cuda::arguments::{Axis, DeviceAxis};
use crate::kernels::cuda::lists::{Lists, from_zero};
use crate::kernels::cuda::rates::Rates;

const THREADS: usize = TILE;

/// The number of slots that one thread block embeds.
const EMBEDDED_SLOTS: usize = 64;

/// The products of this many samples are summed separately, which keeps the rounding error small.
const CHUNK: usize = 32;

/// Added in quadrature to each residual, so that a small one is not mostly rounding.
const RESIDUAL_FLOOR: f64 = 0.25;

/// A byte holds this many standard deviations of a coordinate; larger values are clipped.
const DEVIATIONS: f64 = 2.75;

/// Shifts the length terms so that nearly all of their range is left for clipped vectors.
const LENGTH_OFFSET: i32 = 26_000;

/// The length terms of raw vectors fit their bytes if no vector is longer than this.
const LONGEST_RAW: f64 = 439.0;

pub(super) fn source(layout: Layout) -> Source {
    (layout.source_with("arrange.cu", &[include_str!("arrange.cu")]))
        .mirrors::<ArrangeArguments>()
        .define("NORMALIZED", u8::from(layout.normalized))
        .define("THREADS", THREADS)
        .define("TILE", TILE)
        .define("BUCKETS", BUCKETS)
        .define("EMBEDDED_SLOTS", EMBEDDED_SLOTS)
        .define("CHUNK", CHUNK)
        .define("SQUARED_FLOOR", format!("{}f", RESIDUAL_FLOOR.powi(2)))
}

/// How far FP32 can move a vector from the true one, before it is scaled.
fn float_error(window: usize, dimensions: usize) -> f64 {
    let roundings = (CHUNK + window.div_ceil(CHUNK) + 4) as f64;
    let of_projection = (dimensions as f64).sqrt() * roundings * f64::from(f32::EPSILON) / 2.0;
    of_projection * (2.0 + 3.0 / RESIDUAL_FLOOR)
}

mirror! {
    /// The arrays that are indexed by slot, and by tile of slots.
    #[derive(Default, PartialEq, Eq)]
    pub(super) struct Slots = "Slots" {
        subsequences: Address,
        vectors: Address,
        terms: Address,
        tiles: Address,
    }
}

mirror! {
    /// The argument of every kernel of `arrange.cu`, which describes the fields.
    #[derive(Default)]
    struct ArrangeArguments = "ArrangeArguments" {
        arrays: DeviceAxis,
        thresholds: [Address; 2],
        slots: Slots = "subsequences, vectors, terms, tiles",
        places: Address,
        norms: Address,
        marks: Address,
        counts: Address,
        classes: Address,
        axes: Address,
        basis: Address,
        rounding: Address,
        splits: u64,
        frame: [f64; 2] = "factor, centre",
        start: u32,
        count: u32,
        stride: u32,
        window: u32,
        scale: f32,
        float_error: f32,
        base_length: i32,
        cell_bits: u32,
        extents: [f32; 4],
    }
}

/// A range of subsequences, and the thresholds of the lists that their pairs could enter.
#[derive(Clone)]
pub(super) struct Group {
    axis: Axis,
    pub positions: Range<i64>,
    thresholds: [Address; 2],
}

impl Group {
    /// The groups of a block: one for a triangle, whose subsequences are both rows and columns, and
    /// two for a rectangle.
    pub fn all_of(block: &Block, lists: &Lists) -> Vec<Self> {
        let [of_rows, of_columns] =
            [Axis::Rows, Axis::Columns].map(|axis| lists.arguments.axis(axis).thresholds);
        match block.clone() {
            Block::Triangle(positions) => {
                vec![Self { axis: Axis::Rows, positions, thresholds: [of_rows, of_columns] }]
            }
            Block::Rectangle([rows, columns]) => vec![
                Self { axis: Axis::Rows, positions: rows, thresholds: [of_rows, 0] },
                Self { axis: Axis::Columns, positions: columns, thresholds: [of_columns, 0] },
            ],
        }
    }

    pub fn is_query(&self) -> bool {
        self.thresholds[0] != 0
    }
}

/// A group that has been put into slots. It is valid until [`Vectors::clear`].
#[derive(Clone)]
pub(super) struct Placed {
    set: ArrangeArguments,
    /// The number of slots in use. Empty ones follow, up to a multiple of [`BLOCK_ROWS`].
    pub count: usize,
    /// If the group is sorted, the first slot of each class.
    class_starts: Vec<u32>,
}

impl Placed {
    pub fn slots(&self) -> Slots {
        self.set.slots
    }

    fn padded_count(&self) -> usize {
        self.count.next_multiple_of(BLOCK_ROWS)
    }

    pub fn class_at(&self, slot: usize) -> usize {
        self.class_starts.partition_point(|&start| start as usize <= slot) - 1
    }

    /// The slots of this class and of those with a smaller radius.
    pub fn slots_from(&self, class: usize) -> Range<usize> {
        self.class_starts.get(class).map_or(self.count, |&start| start as usize)..self.count
    }
}

/// Device memory for the vectors of all subsequences of a rectangle.
pub(super) struct Vectors {
    gpu: Gpu,
    dimensions: usize,
    /// The arguments that all groups have in common, with the addresses of slot 0.
    common: ArrangeArguments,
    /// The number of slots that are taken.
    used: usize,
    subsequences: Buffer<u32>,
    /// The addresses that the place and the norm of position 0 would have, for the rows and for the columns.
    places: [[Address; 2]; 2],
    /// The number of subsequences that one launch embeds.
    in_launch: usize,
    pick: Kernel,
    sort: Kernel,
    mark: Kernel,
    embed: Kernel,
    set_product_thresholds: Kernel,
    _buffers: Buffers,
}

impl Vectors {
    fn capacity(subsequences: usize) -> usize {
        subsequences + 3 * BLOCK_ROWS
    }

    pub fn bytes(subsequences: usize, window: usize, dimensions: usize) -> u64 {
        (Self::capacity(subsequences) * (dimensions + 30)
            + 4 * (dimensions + 4) * (window + 2 * CHUNK)) as u64
    }

    pub fn new(
        lists: &Lists,
        spectrum: &Spectrum,
        dimensions: usize,
        context: &Context,
    ) -> Result<Self> {
        let (gpu, window) = (lists.gpu, lists.search.rows.window);
        let capacity = Self::capacity(lists.subsequences());
        let mut buffers = Buffers::new(gpu);
        let (mut basis, axes) = context.install(|| (spectrum.basis(dimensions), spectrum.axes()));
        basis.resize((1 + window.next_multiple_of(CHUNK)) * dimensions, 0.0);
        let layout = spectrum.layout(dimensions);
        let length = 127.0 / DEVIATIONS * (layout.coordinates() as f64).sqrt();
        let (length, base_length) = match layout.normalized {
            true => (length, (length * length) as i32 - LENGTH_OFFSET),
            false => (length.min(LONGEST_RAW), (length.min(LONGEST_RAW).powi(2) / 2.0) as i32),
        };
        let rates = Rates::of(gpu.info());
        let in_launch = rates.in_launch(rates.of_embedding(window, dimensions));
        let subsequences = gpu.zeros(capacity)?;
        let common = ArrangeArguments {
            slots: Slots {
                subsequences: gpu.address(&subsequences),
                vectors: buffers.zeros::<u8>(capacity * dimensions)?,
                terms: buffers.zeros::<RowTerms>(capacity)?,
                tiles: buffers.zeros::<TileSummary>(capacity / TILE)?,
            },
            axes: buffers.upload(&axes.parts)?,
            splits: order::splits(axes.extents),
            extents: axes.extents,
            basis: buffers.upload(&basis)?,
            rounding: buffers.zeros::<f32>(1)?,
            window: window as u32,
            scale: (length / RESIDUAL_FLOOR.hypot(1.0)) as f32,
            float_error: float_error(window, dimensions) as f32,
            base_length,
            frame: spectrum.frame.unwrap_or_default(),
            ..ArrangeArguments::default()
        };
        let source = source(layout);
        let load = |name| gpu.kernel(&source, name, THREADS);
        let mut places = [[0; 2]; 2];
        let is_square = lists.subsequences() == lists.ranges[0].clone().count();
        for &axis in &[Axis::Rows, Axis::Columns][..if is_square { 1 } else { 2 }] {
            let positions = &lists.ranges[axis as usize];
            let (start, count) = (positions.start as usize, positions.clone().count());
            let own = [
                from_zero::<u32>(buffers.zeros::<u32>(count)?, start),
                from_zero::<f64>(
                    buffers.zeros::<f64>(if layout.normalized { 0 } else { count })?,
                    start,
                ),
            ];
            for Range { start, end } in split_range(positions, in_launch) {
                let set = ArrangeArguments {
                    arrays: lists.arguments.axis(axis),
                    places: own[0],
                    norms: own[1],
                    start: start as u32,
                    count: (end - start) as u32,
                    ..common
                };
                // SAFETY: these are subsequences of the lists, and each has room for its place and,
                // if it is raw, for its norm.
                unsafe { load("locate")?.launch_threads(set.count as usize, &[&set]) }?;
            }
            places[axis as usize..].fill(own);
        }
        Ok(Self {
            gpu: gpu.clone(),
            dimensions,
            common,
            used: 0,
            subsequences,
            places,
            in_launch,
            pick: load("pick")?,
            sort: load("sort")?,
            mark: load("mark")?,
            embed: load("embed")?,
            set_product_thresholds: load("set_product_thresholds")?,
            _buffers: buffers,
        })
    }

    /// Frees all slots.
    pub fn clear(&mut self) -> Result<()> {
        self.gpu.clear_first(&mut self.subsequences, std::mem::take(&mut self.used))
    }

    /// The kernels' argument for putting `group` into the first free slots.
    fn set_for(&self, group: &Group, lists: &Lists) -> ArrangeArguments {
        let (first, slots) = (self.used as u64, self.common.slots);
        ArrangeArguments {
            arrays: lists.arguments.axis(group.axis),
            thresholds: group.thresholds,
            places: self.places[group.axis as usize][0],
            norms: self.places[group.axis as usize][1],
            slots: Slots {
                subsequences: slots.subsequences + 4 * first,
                vectors: slots.vectors + self.dimensions as u64 * first,
                terms: slots.terms + size_of::<RowTerms>() as u64 * first,
                tiles: slots.tiles + (size_of::<TileSummary>() * (self.used / TILE)) as u64,
            },
            start: group.positions.start as u32,
            count: (group.positions.end - group.positions.start) as u32,
            ..self.common
        }
    }

    /// Takes slots for `placed`, has `fill` put its subsequences there, and embeds them.
    fn place(&mut self, placed: Placed, fill: impl FnOnce(&Self) -> Result<()>) -> Result<Placed> {
        self.used += placed.padded_count();
        assert!(
            self.used <= self.subsequences.len(),
            "a block has more subsequences than its rectangle"
        );
        fill(self)?;
        let each = self.in_launch.div_ceil(EMBEDDED_SLOTS);
        for blocks in chunks(placed.padded_count() / EMBEDDED_SLOTS, each) {
            // SAFETY: the slots lie in these buffers, and hold subsequences of the lists or none.
            unsafe {
                self.embed.launch([blocks.len(), 1], &[&placed.set, &(blocks.start as u32)])
            }?;
        }
        Ok(placed)
    }

    /// Puts one subsequence from each `stride` of the group into slots, in order.
    pub fn sampled(&mut self, group: &Group, stride: usize, lists: &Lists) -> Result<Placed> {
        let set = ArrangeArguments { stride: stride as u32, ..self.set_for(group, lists) };
        let count = (set.count as usize).div_ceil(stride);
        // SAFETY: the group lies in the lists, and `place` has taken its slots.
        let fill = |own: &Self| unsafe { own.pick.launch_threads(count, &[&set]) };
        self.place(Placed { set, count, class_starts: Vec::new() }, fill)
    }

    /// Counts the searched subsequences of `sets` under each of `orders` sort keys.
    fn count(&self, sets: &[ArrangeArguments], orders: usize) -> Result<Vec<u32>> {
        let counts = self.gpu.zeros(orders)?;
        for &set in sets {
            let set = ArrangeArguments {
                slots: Slots::default(),
                counts: self.gpu.address(&counts),
                ..set
            };
            // SAFETY: the set lies in the lists, and without slots only the counts are written.
            unsafe { self.sort.launch_threads(set.count as usize, &[&set]) }?;
        }
        self.gpu.download(&counts)
    }

    /// Puts the searched subsequences of each group into slots, in the order of `order.rs` and with
    /// classes in common. Those with a bit in their group's `marks` are left out.
    pub fn sorted(
        &mut self,
        groups: &[Group],
        marks: [&[u8]; 2],
        lists: &Lists,
    ) -> Result<Vec<Placed>> {
        let mut buffers = Buffers::new(&self.gpu);
        let marks = [buffers.upload(marks[0])?, buffers.upload(marks[1])?];
        let marked = |own: &Self, at: usize| ArrangeArguments {
            marks: marks[at],
            ..own.set_for(&groups[at], lists)
        };
        let sets: Vec<_> = (0..groups.len()).map(|at| marked(self, at)).collect();
        let classes = order::classes(&self.count(&sets, BUCKETS)?);
        let class_count = usize::from(classes[BUCKETS - 1]) + 1;
        let classes = buffers.upload(&classes)?;
        let sort = |at| {
            let set = marked(self, at);
            let cell_bits = order::cell_bits(set.count as usize);
            let set = ArrangeArguments { classes, cell_bits, ..set };
            let (mut starts, mut count) = (self.count(&[set], class_count << cell_bits)?, 0);
            for start in &mut starts {
                count += std::mem::replace(start, count);
            }
            let set = ArrangeArguments { counts: buffers.upload(&starts)?, ..set };
            let class_starts = starts.into_iter().step_by(1 << cell_bits).collect();
            // SAFETY: no pruning threshold has changed since the counting, so each cell fills just
            // its own slots.
            let fill = |own: &Self| unsafe { own.sort.launch_threads(set.count as usize, &[&set]) };
            self.place(Placed { set, count: count as usize, class_starts }, fill)
        };
        (0..groups.len()).map(sort).collect()
    }

    /// A bit for each subsequence of the group, which is 1 if it lies in the first `blocks` of its
    /// slots.
    pub fn marks(&self, placed: &Placed, blocks: u32) -> Result<Vec<u8>> {
        let subsequences = placed.set.count as usize;
        let words = self.gpu.zeros::<u8>(4 * subsequences.div_ceil(32))?;
        let count = placed.count.min(blocks as usize * BLOCK_ROWS);
        let set =
            ArrangeArguments { marks: self.gpu.address(&words), count: count as u32, ..placed.set };
        // SAFETY: these slots hold subsequences of the group, and each has its bit.
        unsafe { self.mark.launch_threads(count, &[&set]) }?;
        self.gpu.download(&words)
    }

    /// Updates the product thresholds of every `step`-th of `tiles` from the lists' pruning
    /// thresholds.
    pub fn set_product_thresholds(
        &self,
        placed: &Placed,
        tiles: Range<u32>,
        step: u32,
    ) -> Result<()> {
        assert!(tiles.end as usize * TILE <= placed.padded_count());
        let set = ArrangeArguments { start: tiles.start, stride: step, ..placed.set };
        // SAFETY: the slots lie in these buffers, and hold subsequences of the lists or none.
        unsafe {
            self.set_product_thresholds.launch([tiles.len().div_ceil(step as usize), 1], &[&set])
        }
    }
}
