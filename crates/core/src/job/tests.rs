use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::queue::Queue;
use super::*;
use crate::{Cancel, Error, Run};

/// Adds the numbers below its own. Unlike a search for the best, it shows a part that ran twice.
struct SumBelow(u64);

impl Job for SumBelow {
    type Part = Range<u64>;
    type Partial = u64;
    type Output = u64;

    fn part(&self, share: &Share) -> Option<Range<u64>> {
        Some(scaled(share, self.0)).filter(|part| !part.is_empty())
    }
    fn cost(&self, part: &Range<u64>) -> u64 {
        part.end - part.start
    }
    fn merge(&self, left: u64, right: u64) -> u64 {
        left + right
    }
    fn finish(&self, whole: u64, _: &Context) -> Result<u64> {
        Ok(whole)
    }
}

impl Storable for SumBelow {
    fn kind(&self) -> &'static str {
        "sum"
    }
    fn identify(&self, identity: &mut Identity) {
        identity.add([self.0.to_le_bytes()]);
    }
    fn encode(&self, sum: &u64) -> Vec<u8> {
        sum.to_le_bytes().into()
    }
    fn decode(&self, payload: &mut Decoder, _: &[Share]) -> Option<u64> {
        payload.u64()
    }
}

/// Without a sum it stands for a broken device.
struct Adder(Option<u64>);

impl Worker<SumBelow> for Adder {
    fn run(&mut self, part: &Range<u64>, progress: &Progress) -> Result<()> {
        self.0 = Some(self.partial()? + part.clone().sum::<u64>());
        progress.advance(part.end - part.start)
    }
    fn partial(&mut self) -> Result<u64> {
        self.0.as_mut().map(std::mem::take).ok_or_else(|| Error::Device("broken".into()))
    }
}

/// Keeps every piece that it is given, and is full after `room` of them.
struct Shelf {
    pieces: Mutex<Vec<Piece>>,
    room: usize,
}

fn shelf(pieces: impl IntoIterator<Item = Piece>, room: usize) -> Arc<Shelf> {
    Arc::new(Shelf { pieces: Mutex::new(pieces.into_iter().collect()), room })
}

impl Store for Shelf {
    fn name(&self) -> String {
        "shelf".into()
    }
    fn load(&self) -> Result<Option<Piece>> {
        Ok(self.pieces.lock().unwrap().last().cloned())
    }
    fn save(&self, piece: &Piece) -> Result<()> {
        let mut pieces = self.pieces.lock().unwrap();
        (pieces.len() < self.room)
            .then(|| pieces.push(piece.clone()))
            .ok_or(Error::Limit("full".into()))
    }
}

const SUM: u64 = 499_500;

fn sum_below(end: u64, starts: &[Option<u64>], mut run: Run, storage: Storage) -> Result<u64> {
    *Storage::of(&mut run) = storage;
    let workers =
        |_: Start<u64>| Ok(starts.iter().map(|&start| Box::new(Adder(start)) as _).collect());
    execute_stored(&SumBelow(end), workers, &Context::new(&run)?)
}

fn sum(workers: usize, storage: Storage) -> Result<u64> {
    sum_below(1000, &vec![Some(0); workers], Run::new(), storage)
}

fn shard(end: u64, index: u64, count: u64) -> Piece {
    let store = shelf([], 1);
    let storage = Storage {
        shard: Some((Shard::new(index, count).unwrap(), store.clone())),
        ..Storage::default()
    };
    assert!(matches!(sum_below(end, &[Some(0); 2], Run::new(), storage), Err(Error::Cancelled)));
    store.load().unwrap().unwrap()
}

fn merge(pieces: impl IntoIterator<Item = Piece>) -> Result<u64> {
    sum(
        0,
        Storage {
            merge: pieces.into_iter().map(|piece| shelf([piece], 0) as _).collect(),
            ..Storage::default()
        },
    )
}

fn checkpoint(store: &Arc<Shelf>) -> Storage {
    Storage { checkpoint: Some((store.clone(), Duration::ZERO)), ..Storage::default() }
}

#[test]
fn every_part_runs_once() {
    for workers in [1, 2, 7] {
        assert_eq!(sum(workers, Storage::default()).unwrap(), SUM);
    }
}

#[test]
fn a_failure_is_reported_rather_than_the_stop_it_causes() {
    let outcome = sum_below(1000, &[Some(0), None, Some(0)], Run::new(), Storage::default());
    assert!(matches!(outcome, Err(Error::Device(_))));
}

#[test]
fn a_cancelled_run_stops() {
    let cancel = Cancel::new();
    cancel.cancel();
    let outcome = sum_below(1000, &[Some(0)], Run::new().cancel_with(cancel), Storage::default());
    assert!(matches!(outcome, Err(Error::Cancelled)));
}

#[test]
fn a_run_resumes_from_each_of_its_checkpoints() {
    for workers in [1, 3] {
        let store = shelf([], usize::MAX);
        assert_eq!(sum(workers, checkpoint(&store)).unwrap(), SUM);
        let pieces = store.pieces.lock().unwrap();
        assert_eq!(pieces.last().unwrap().done, [Shard::WHOLE.share()]);
        for piece in pieces.iter() {
            assert_eq!(sum(2, checkpoint(&shelf([piece.clone()], usize::MAX))).unwrap(), SUM);
        }
    }
}

#[test]
fn a_failed_save_ends_the_run_and_a_foreign_checkpoint_is_refused() {
    assert!(matches!(sum(2, checkpoint(&shelf([], 0))), Err(Error::Limit(_))));
    for (foreign, cause) in
        [(shard(999, 0, 1), "other input"), (shard(1000, 1, 2), "holds shard 1/2")]
    {
        let message = sum(1, checkpoint(&shelf([foreign], 9))).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn shards_merge_in_any_order() {
    assert_eq!(merge([shard(1000, 0, 1)]).unwrap(), SUM);
    assert_eq!(merge([3, 6, 0, 5, 1, 4, 2].map(|index| shard(1000, index, 7))).unwrap(), SUM);
}

#[test]
fn a_merge_takes_each_shard_of_one_search_once() {
    let good = || shard(1000, 1, 2);
    for (second, cause) in [
        (None, "1 of the 2 shards are missing: 1/2"),
        (Some(shard(1000, 0, 2)), "both shard 0/2"),
        (Some(shard(1000, 1, 3)), "is shard 1/3"),
        (Some(shard(999, 1, 2)), "other input"),
        (Some(Piece { search: "product".into(), ..good() }), "another kind"),
        (Some(Piece { done: Vec::new(), ..good() }), "unfinished"),
        (Some(Piece { done: vec![Shard::WHOLE.share()], ..good() }), "damaged"),
        (Some(Piece { payload: vec![0; 9], ..good() }), "damaged"),
    ] {
        let message = merge([shard(1000, 0, 2)].into_iter().chain(second)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn shards_are_numbered_from_0() {
    assert_eq!("7/8".parse::<Shard>().unwrap().to_string(), "7/8");
    for text in ["8/8", "0/0", "-1/8", "3", "1/2/3", "0/1000001"] {
        assert!(matches!(text.parse::<Shard>(), Err(Error::Usage(_))), "{text}");
    }
}

/// On a made-up clock: a GPU beside a CPU that is 20 times slower, each with a cost for starting a part.
#[test]
fn unequal_workers_finish_together_in_parts_of_the_time_asked_for() {
    let (seconds_alone, overhead) = ([1000.0, 20_000.0], [0.05, 0.3]);
    let mut queue = Queue::new(&(0..WHOLE), &[], 2, Some(Duration::from_secs(10)));
    let mut clocks = [0.0; 2];
    loop {
        let worker = usize::from(clocks[1] < clocks[0]);
        let Some(share) = queue.take(worker, false) else { break };
        let seconds = overhead[worker]
            + seconds_alone[worker] * (share.end - share.start) as f64 / WHOLE as f64;
        assert!(seconds < 10.1);
        queue.record(worker, false, &share, Duration::from_secs_f64(seconds));
        clocks[worker] += seconds;
    }
    let ideal = 1.0 / (1.0 / seconds_alone[0] + 1.0 / seconds_alone[1]);
    assert!(clocks[0].max(clocks[1]) < 1.02 * ideal, "{clocks:?}");
}

/// Finds the numbers below 64, a bit each, and does not mind finding one twice.
struct Numbers;

impl Job for Numbers {
    type Part = Range<u64>;
    type Partial = u64;
    type Output = u64;

    fn part(&self, share: &Share) -> Option<Range<u64>> {
        SumBelow(64).part(share)
    }
    fn cost(&self, part: &Range<u64>) -> u64 {
        part.end - part.start
    }
    fn merge(&self, left: u64, right: u64) -> u64 {
        left | right
    }
    fn finish(&self, whole: u64, _: &Context) -> Result<u64> {
        Ok(whole)
    }
}

impl Storable for Numbers {
    fn kind(&self) -> &'static str {
        "numbers"
    }
    fn identify(&self, _: &mut Identity) {}
    fn encode(&self, bits: &u64) -> Vec<u8> {
        bits.to_le_bytes().into()
    }
    fn decode(&self, payload: &mut Decoder, _: &[Share]) -> Option<u64> {
        payload.u64()
    }
}

/// Its bookmarks are lists of numbers. It runs long parts until it has found `stamina` numbers.
struct Finder<'a> {
    bookmarked: Vec<u8>,
    found: u64,
    stamina: u32,
    searched: &'a Mutex<u32>,
}

impl Worker<Numbers> for Finder<'_> {
    fn run(&mut self, part: &Range<u64>, _: &Progress) -> Result<()> {
        part.clone().for_each(|number| self.found |= 1 << number);
        *self.searched.lock().unwrap() += part.clone().count() as u32;
        Ok(())
    }
    fn run_long(
        &mut self,
        part: &Range<u64>,
        progress: &Progress,
        courier: &mut Courier<u64>,
    ) -> Result<bool> {
        for number in part.clone() {
            if self.found.count_ones() >= self.stamina {
                return Ok(false);
            } else if !self.bookmarked.contains(&(number as u8)) {
                self.run(&(number..number + 1), progress)?;
                self.bookmarked.push(number as u8);
                courier.send_begun(self.found, 0.5, self.bookmarked.clone());
            }
        }
        Ok(true)
    }
    fn partial(&mut self) -> Result<u64> {
        Ok(self.found)
    }
}

/// The checkpoints of a run with a finder for each of `staminas`, and the numbers that it searched.
fn find_numbers(staminas: &[u32], earlier: Option<&Piece>) -> (Vec<Piece>, u32) {
    let (store, mut run, searched) =
        (shelf(earlier.cloned(), usize::MAX), Run::new(), Mutex::new(0));
    *Storage::of(&mut run) = checkpoint(&store);
    let workers = |start: Start<u64>| {
        let finder = |&stamina: &u32| {
            let bookmarked = start.bookmarks.concat();
            Box::new(Finder { bookmarked, found: 0, stamina, searched: &searched }) as _
        };
        Ok(staminas.iter().map(finder).collect())
    };
    let found = execute_stored(&Numbers, workers, &Context::new(&run).unwrap());
    assert_eq!(found.unwrap(), u64::MAX);
    let pieces = store.pieces.lock().unwrap().clone();
    let last = pieces.last().unwrap();
    assert_eq!((&last.done[..], last.payload.len()), (&[Shard::WHOLE.share()][..], 8));
    (pieces, searched.into_inner().unwrap())
}

#[test]
fn a_long_part_goes_on_from_its_bookmark() {
    let (pieces, searched) = find_numbers(&[99], None);
    assert!(searched == 64 && pieces[0].done.is_empty());
    for piece in &pieces {
        let left = Decoder(&piece.payload).u64().unwrap().count_zeros();
        assert_eq!(find_numbers(&[99], Some(piece)).1, left);
        let (later, searched) = find_numbers(&[99; 3], Some(piece));
        assert_eq!(searched, left);
        find_numbers(&[0, 5, 99], Some(&later[later.len() / 2]));
    }
}

#[test]
fn a_long_part_that_is_given_up_is_dealt_again() {
    assert_eq!(find_numbers(&[0], None).1, 64);
    assert_eq!(find_numbers(&[10], None).1, 74);
}

#[test]
fn each_worker_resumes_a_piece_of_a_begun_share() {
    let mut queue = Queue::new(&(0..WHOLE), &[], 3, Some(Duration::from_secs(10)));
    queue.set_apart(std::iter::once(0..3000).collect());
    let taken = [0, 1, 2, 0].map(|worker| queue.take(worker, true).unwrap());
    assert_eq!(taken, [0..1000, 1000..2000, 2000..3000, 3000..3072]);
}
