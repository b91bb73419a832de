//! The buffers and launches of a scan on one GPU.
#![allow(unsafe_code)]

mod variant;

use std::ops::Range;

use finecomb_core::{Context, Result};
use finecomb_gpu::cuda::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
use finecomb_gpu::cuda::{
    CudaFunction, CudaSlice, DeviceRepr, Gpu, LaunchConfig, OrDeviceError, PushKernelArg,
};
use rayon::prelude::*;

pub use self::variant::KERNELS;
pub(super) use self::variant::Variant;
use super::engine::{Engine, Hit, Outcome, QUAD_BYTES, STEP_BYTES, TILE, WAVES, gather};
use crate::Filters;
use crate::bound::{Panel, record_terms};
use crate::scan::Scan;

/// Filters reach the GPU through page-locked memory of this size, which all threads fill.
const STAGING_BYTES: usize = 16 << 20;

/// `Sweep` of `common.cu`.
#[repr(C)]
struct Sweep {
    steps: i32,
    row_count: i32,
    first: i32,
    end: i32,
    block_tiles: i32,
    capacity: i32,
}

// SAFETY: plain integers, laid out as in `common.cu`.
unsafe impl DeviceRepr for Sweep {}

/// Whole filters for `verify`, tiles of prefixes for `scan`, and their terms of the bound.
pub(super) struct Records {
    filters: CudaSlice<u8>,
    tiles: CudaSlice<u8>,
    terms: CudaSlice<i32>,
    floors: CudaSlice<i32>,
}

pub(super) struct Columns {
    records: Records,
    order: CudaSlice<u32>,
}

pub(super) struct Device<'a> {
    scan: &'a Scan<'a>,
    gpu: Gpu,
    variant: &'static Variant,
    steps: usize,
    /// `pack`, `scan` and `verify`.
    functions: [CudaFunction; 3],
    queue: CudaSlice<u64>,
    hits: CudaSlice<Hit>,
    counts: CudaSlice<u64>,
}

impl<'a> Device<'a> {
    pub fn new(
        scan: &'a Scan<'a>,
        gpu: Gpu,
        variant: &'static Variant,
        steps: usize,
        capacity: usize,
    ) -> Result<Self> {
        let module = gpu.module(&variant.source())?;
        let function = |name| module.load_function(name).or_device_error();
        let functions = [function("pack")?, function("scan")?, function("verify")?];
        functions[1]
            .set_attribute(
                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                variant.shared_bytes as i32,
            )
            .or_device_error()?;
        let stream = gpu.stream();
        // SAFETY: only as much of the queue and the hits is read as `counts` says was written.
        let (queue, hits) = unsafe { (stream.alloc(capacity), stream.alloc(capacity)) };
        let (queue, hits) = (queue.or_device_error()?, hits.or_device_error()?);
        let counts = stream.alloc_zeros(2).or_device_error()?;
        Ok(Self { scan, gpu, variant, steps, functions, queue, hits, counts })
    }

    fn upload<T: DeviceRepr>(&self, values: &[T]) -> Result<CudaSlice<T>> {
        self.gpu.stream().clone_htod(values).or_device_error()
    }

    /// The filters of `records`, each padded to whole vectors.
    fn upload_filters(
        &self,
        filters: &Filters,
        records: &[u32],
        context: &Context,
    ) -> Result<CudaSlice<u8>> {
        let padded = filters.width().next_multiple_of(QUAD_BYTES);
        let stream = self.gpu.stream();
        let batch = records.len().min(STAGING_BYTES / padded);
        // SAFETY: each byte of both is written before it is read.
        let (uploaded, staging) = unsafe {
            (stream.alloc(records.len() * padded), stream.context().alloc_pinned(batch * padded))
        };
        let (mut uploaded, mut staging) = (uploaded.or_device_error()?, staging.or_device_error()?);
        for (number, records) in records.chunks(batch).enumerate() {
            let staged = &mut staging.as_mut_slice().or_device_error()?[..records.len() * padded];
            gather(filters, records, staged, context);
            let mut place = uploaded.slice_mut(number * batch * padded..);
            stream
                .memcpy_htod(&*staged, &mut place)
                .and_then(|()| stream.synchronize())
                .or_device_error()?;
        }
        Ok(uploaded)
    }

    /// Tiles of prefixes: of rows as they are, or of columns in `order`.
    fn pack(
        &self,
        filters: &CudaSlice<u8>,
        count: usize,
        order: Option<&CudaSlice<u32>>,
    ) -> Result<CudaSlice<u8>> {
        let stream = self.gpu.stream();
        let padded = count.next_multiple_of(self.variant.block_rows);
        // SAFETY: `pack` writes every byte.
        let mut tiles =
            unsafe { stream.alloc(padded * self.steps * STEP_BYTES) }.or_device_error()?;
        let sizes = [count, filters.len() / count / 4, self.steps].map(|size| size as i32);
        let (null, are_rows) = (0u64, i32::from(order.is_none()));
        let mut pack = stream.launch_builder(&self.functions[0]);
        pack.arg(filters);
        match order {
            Some(order) => pack.arg(order),
            None => pack.arg(&null),
        };
        pack.arg(&sizes[0]).arg(&sizes[1]).arg(&sizes[2]).arg(&are_rows).arg(&mut tiles);
        // SAFETY: the arguments match `pack`, which has a thread for each word of `tiles` and reads
        // `order` only for columns.
        unsafe { pack.launch(blocks_of_256(padded / 32, self.steps)) }.or_device_error()?;
        Ok(tiles)
    }
}

impl Engine for Device<'_> {
    type Rows = Records;
    type Columns = Columns;

    fn capacity(&self) -> usize {
        self.queue.len()
    }

    fn widest(&self, rows: usize, cached: usize) -> usize {
        let (multiprocessors, bytes) = (self.gpu.info().multiprocessors, self.steps * STEP_BYTES);
        let pairs = self.variant.launch_bits * multiprocessors as f64 / (8 * bytes) as f64;
        let brief = (pairs / rows as f64) as usize;
        let read_once = rows <= multiprocessors * self.variant.block_rows;
        if read_once { brief } else { brief.min(cached / bytes) }.max(TILE)
    }

    fn load_rows(&self, records: &[u32], floors: &[i32], context: &Context) -> Result<Records> {
        let (a, prefix) = (self.scan.a, self.steps * STEP_BYTES);
        let terms = records.par_iter().map(|&record| record_terms(a, record, prefix));
        let terms: Vec<_> = context.install(|| terms.collect());
        let filters = self.upload_filters(a.filters, records, context)?;
        Ok(Records {
            tiles: self.pack(&filters, records.len(), None)?,
            filters,
            terms: self.upload(terms.as_flattened())?,
            floors: self.upload(floors)?,
        })
    }

    fn load_columns(&self, records: &[u32], context: &Context) -> Result<Columns> {
        let (scan, prefix) = (self.scan, self.steps * STEP_BYTES);
        let panel = context.install(|| Panel::new(scan, records, prefix, TILE));
        let filters = self.upload_filters(scan.b.filters, records, context)?;
        let order = self.upload(&panel.order)?;
        let floors: Vec<_> = records.iter().map(|&record| scan.column_floor(record)).collect();
        let records = Records {
            tiles: self.pack(&filters, records.len(), Some(&order))?,
            filters,
            terms: self.upload(panel.tiles.as_flattened())?,
            floors: self.upload(&floors)?,
        };
        Ok(Columns { records, order })
    }

    fn update_floors(&self, rows: &mut Records, floors: &[i32]) -> Result<()> {
        self.gpu.stream().memcpy_htod(floors, &mut rows.floors).or_device_error()
    }

    fn launch(
        &mut self,
        rows: &Records,
        row_count: usize,
        columns: &Columns,
        stretch: Range<usize>,
    ) -> Result<()> {
        let (stream, multiprocessors) = (self.gpu.stream(), self.gpu.info().multiprocessors);
        let row_blocks = row_count.div_ceil(self.variant.block_rows);
        let tiles = stretch.end.div_ceil(TILE) - stretch.start / TILE;
        let block_tiles = tiles.div_ceil((WAVES * multiprocessors).div_ceil(row_blocks));
        let capacity = self.capacity() as i32;
        let sweep = Sweep {
            steps: self.steps as i32,
            row_count: row_count as i32,
            first: stretch.start as i32,
            end: stretch.end as i32,
            block_tiles: block_tiles as i32,
            capacity,
        };
        let Columns { records: columns, order } = columns;
        stream.memset_zeros(&mut self.counts).or_device_error()?;

        let mut scan = stream.launch_builder(&self.functions[1]);
        scan.arg(&sweep).arg(&rows.tiles).arg(&columns.tiles).arg(&rows.terms).arg(&rows.floors);
        scan.arg(&columns.terms).arg(&mut self.queue).arg(&mut self.counts);
        let shape = LaunchConfig {
            grid_dim: (row_blocks as u32, tiles.div_ceil(block_tiles) as u32, 1),
            block_dim: (self.variant.threads, 1, 1),
            shared_mem_bytes: self.variant.shared_bytes,
        };
        // SAFETY: the arguments are `SCAN_PARAMETERS`, the tiles are padded to whole blocks, and
        // the kernel writes the queue only below its capacity.
        unsafe { scan.launch(shape) }.or_device_error()?;

        let quads = self.scan.a.filters.width().div_ceil(QUAD_BYTES) as i32;
        let mut verify = stream.launch_builder(&self.functions[2]);
        verify.arg(&rows.filters).arg(&columns.filters).arg(&quads).arg(order);
        verify.arg(&rows.floors).arg(&columns.floors).arg(&self.queue).arg(&capacity);
        verify.arg(&mut self.counts).arg(&mut self.hits);
        // SAFETY: the arguments match `verify`, which writes at most one hit for each queued pair.
        unsafe { verify.launch(blocks_of_256(4 * multiprocessors, 1)) }.or_device_error()?;
        Ok(())
    }

    fn collect(&self) -> Result<Outcome> {
        let stream = self.gpu.stream();
        let counts = stream.clone_dtoh(&self.counts).or_device_error()?;
        let (queued, found) = (counts[0] as usize, counts[1] as usize);
        let hits = match found {
            _ if queued > self.queue.len() => None,
            0 => Some(Vec::new()),
            _ => Some(stream.clone_dtoh(&self.hits.slice(..found)).or_device_error()?),
        };
        Ok(Outcome { queued, hits })
    }
}

fn blocks_of_256(x: usize, y: usize) -> LaunchConfig {
    LaunchConfig { grid_dim: (x as u32, y as u32, 1), block_dim: (256, 1, 1), shared_mem_bytes: 0 }
}
