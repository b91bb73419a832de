//! Small searches on made-up inputs, each with the digest of its right result.
//!
//! The inputs are made of whole numbers, so they have the same bits on every system. Their sizes fill
//! several tiles of every kernel, and end in a part of one.

use finecomb_core::{Result, Run};
use finecomb_gpu::Kernels;
use finecomb_series::{AnomalyOptions, ProfileMethod};

use crate::{dose, genes, records, series};

/// One search, and what it must give.
pub(super) struct Vector {
    pub name: &'static str,
    /// The kernels that can run it.
    pub kernels: Kernels,
    pub has_opencl: bool,
    pub run: fn(&Run) -> Result<u64>,
    pub digest: u64,
}

impl Vector {
    const fn new(
        name: &'static str,
        kernels: Kernels,
        run: fn(&Run) -> Result<u64>,
        digest: u64,
    ) -> Self {
        Self { name, kernels, has_opencl: true, run, digest }
    }

    const fn on_cpu(name: &'static str, run: fn(&Run) -> Result<u64>, digest: u64) -> Self {
        Self::new(name, Kernels { cuda: &[], fp64_variants: false }, run, digest).without_opencl()
    }

    const fn without_opencl(self) -> Self {
        Self { has_opencl: false, ..self }
    }
}

pub(super) const VECTORS: &[Vector] = &[
    Vector::new("series profile", finecomb_series::KERNELS, profile, 0x5998_b2df_1c8f_8a12),
    Vector::new("series AB-join", finecomb_series::KERNELS, ab_join, 0xae8a_92ff_3a45_6040),
    Vector::on_cpu("series pruned profile", pruned, 0x5998_b2df_1c8f_8a12),
    Vector::on_cpu("series search", search, 0x0975_b83e_0890_926b),
    Vector::new("series columns", finecomb_series::ROW_KERNELS, columns, 0x1284_95f4_86d5_def4)
        .without_opencl(),
    Vector::new("series snippets", finecomb_series::ROW_KERNELS, snippets, 0xc2bd_7b59_1463_13c8)
        .without_opencl(),
    Vector::new("series anomalies", finecomb_series::PAA_KERNELS, anomalies, 0x0ed7_03fc_1ddc_1e64),
    Vector::new("records link", finecomb_records::KERNELS, link, 0x04f1_3c3b_e392_299a),
    Vector::new("genes pairs", finecomb_genes::KERNELS, pairs, 0x29b3_cb6d_65fe_8921),
    Vector::new("genes triplets", finecomb_genes::KERNELS, triplets, 0xf863_4806_d4dd_deef),
    Vector::on_cpu("dose sdcp", sdcp, 0x1b67_c2d7_bb12_dcdc),
];

/// The FNV-1a hash of the numbers' bits.
fn digest(numbers: impl IntoIterator<Item = f64>) -> u64 {
    let bytes = numbers.into_iter().flat_map(f64::to_le_bytes);
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// Bytes that look random, from a linear congruential generator.
fn bytes(seed: u64) -> impl Iterator<Item = u8> {
    let next = |state: &u64| Some(state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1));
    std::iter::successors(Some(seed), next).skip(2).map(|state| (state >> 56) as u8)
}

/// A random walk with a flat stretch, an exact repeat and a spike.
fn walk(points: usize, seed: u64) -> Vec<f64> {
    let add = |level: &mut f64, step: u8| {
        *level += f64::from(step) - 127.5;
        Some(*level)
    };
    let mut values: Vec<_> = bytes(seed).take(points).scan(0.0, add).collect();
    values[300..500].fill(7.0);
    values.copy_within(600..800, 1200);
    values[1700] = 1e9;
    values
}

fn of_profile(profile: series::Profile) -> u64 {
    digest(profile.distance.into_iter().chain(profile.neighbor.iter().map(|&it| it as f64)))
}

fn self_join(method: ProfileMethod, run: &Run) -> Result<u64> {
    series::profile(&walk(5003, 1), None, &series::Options::new(100).method(method), run)
        .map(of_profile)
}

fn profile(run: &Run) -> Result<u64> {
    self_join(ProfileMethod::Exhaustive, run)
}

fn pruned(run: &Run) -> Result<u64> {
    self_join(ProfileMethod::Pruned, run)
}

fn ab_join(run: &Run) -> Result<u64> {
    let options = series::Options::new(37).normalize(false).k(2).method(ProfileMethod::Exhaustive);
    series::profile(&walk(2003, 2), Some(&walk(3001, 3)), &options, run).map(of_profile)
}

fn search(run: &Run) -> Result<u64> {
    let (values, options) = (walk(9001, 4), series::Options::new(150));
    let found = series::search(
        &values,
        &values[2000..2150],
        &options,
        &series::SearchOptions::new(0),
        run,
    )?;
    Ok(digest(found.distance_profile))
}

fn columns(run: &Run) -> Result<u64> {
    let options = series::MultiOptions::new(series::Options::new(50));
    let found = series::multi_profile(&[12, 13, 14].map(|seed| walk(2003, seed)), &options, run)?;
    Ok(digest(found.distance.into_iter().chain(found.neighbor.iter().map(|&it| it as f64))))
}

fn snippets(run: &Run) -> Result<u64> {
    let (options, wanted) = (series::Options::new(60), series::SnippetOptions::new(3));
    let found = series::snippets(&walk(3001, 15), &options, &wanted, run)?;
    Ok(digest(found.snippets.into_iter().flat_map(|snippet| snippet.distance_profile)))
}

fn anomalies(run: &Run) -> Result<u64> {
    let found = finecomb_series::anomalies(&[&walk(6007, 5)], &AnomalyOptions::default(), run)?;
    Ok(digest(found.point_scores))
}

fn link(run: &Run) -> Result<u64> {
    let a: Vec<_> = bytes(6).take(1100 * 128).collect();
    // The second set is a part of the first, with an eighth of the bits flipped.
    let flips = bytes(7).zip(bytes(8)).zip(bytes(9)).map(|((x, y), z)| x & y & z);
    let b: Vec<_> = a[99 * 128..].iter().zip(flips).map(|(byte, flips)| byte ^ flips).collect();
    let (a, b) = (records::Filters::new(a, 1024)?, records::Filters::new(b, 1024)?);
    let links = records::link(&a, &b, &records::LinkOptions::new("0.875".parse()?), run)?;
    Ok(digest(links.a.iter().chain(&links.b).map(|&it| it as f64).chain(links.dice)))
}

fn expression(genes: usize) -> Result<(genes::Expression, genes::Labels)> {
    const SAMPLES: usize = 71;
    let names = |count: usize| (0..count).map(|number| number.to_string()).collect();
    let values: Vec<_> = bytes(10).take(genes * SAMPLES).map(|it| f64::from(it / 4)).collect();
    let labels: Vec<_> = (0..SAMPLES).map(|sample| ["a", "b"][sample % 2]).collect();
    Ok((genes::Expression::new(values, names(genes), names(SAMPLES))?, genes::Labels::new(&labels)))
}

fn pairs(run: &Run) -> Result<u64> {
    let (data, labels) = expression(1201)?;
    let rows = genes::pairs(&data, &labels, &genes::SearchOptions::new().top(50), run)?.rows;
    Ok(digest(
        rows.iter().flat_map(|row| row.genes.map(|it| it as f64).into_iter().chain([row.score])),
    ))
}

fn triplets(run: &Run) -> Result<u64> {
    let (data, labels) = expression(263)?;
    let rows = genes::triplets(&data, &labels, &genes::SearchOptions::new().top(50), run)?.rows;
    Ok(digest(
        rows.iter().flat_map(|row| row.genes.map(|it| it as f64).into_iter().chain([row.score])),
    ))
}

/// SDCP is promised to within 1e-12, so ten decimals are compared.
fn sdcp(run: &Run) -> Result<u64> {
    let doses: Vec<_> = (0..301).map(|bin| 35.0 + f64::from(bin) / 8.0).collect();
    let histogram = |seed| {
        let volumes: Vec<_> = bytes(seed).take(doses.len()).map(f64::from).collect();
        dose::Histogram::new(dose::Kind::Differential, &doses, &volumes)
    };
    let histograms = (11..16).map(histogram).collect::<Result<Vec<_>>>()?;
    let values = dose::sdcp(&histograms, &dose::Model::new(), run)?.values;
    Ok(digest(values.iter().map(|value| (value * 1e10).round())))
}
