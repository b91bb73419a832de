//! Puts each column in the class of the centre near it, and decides which members kernels leave out.

use finecomb_core::{Context, Result};
use rayon::prelude::*;

use super::centres::Centres;
use super::class::{NO_CLASS, NearClass, NearClasses};
use super::shapes::Shapes;
use crate::data::by_position;
use crate::exact::{Join, Kind};
use crate::kernels::prepared::Search;

/// With no more other rows than this for each class, a GPU refines their ties faster than the host
/// completes the lists.
const LEAST_OTHER_ROWS: usize = 64;

impl NearClasses {
    /// The classes that are worth leaving out. `host_refines` tells that no device would compute the
    /// exact distances faster. A stored or a sampled search has none, since its lists must hold the
    /// results of just its own cells.
    pub fn find(search: &Search, host_refines: bool, context: &Context) -> Result<Self> {
        let is_whole = search.sample.is_none() && !context.stores_work();
        let suits = is_whole && search.columns.is_normalized();
        let Some(centres) = suits.then(|| Centres::find(search, host_refines)).flatten() else {
            return Ok(Self::default());
        };
        let (kinds, shapes) = (&search.columns.kinds, Shapes::new(search.level, search.columns));
        let place = |shape: &mut Vec<f64>, (position, &kind): (usize, &Kind)| {
            let is_wanted = kind == Kind::Varying && context.check().is_ok();
            let near = is_wanted.then(|| centres.near(shapes.write(position, shape))).flatten();
            near.map_or((NO_CLASS, 0.0), |(class, distance)| (class as u16, distance))
        };
        let all = kinds.par_iter().enumerate().with_min_len(1 << 10);
        let places: Vec<_> = all.map_init(|| shapes.buffer(1), place).collect();
        context.check()?;

        // Members settle each other at once, so a GPU is slowed only by the other rows' ties.
        if !host_refines && search.join != Join::AbJoin {
            let all = places.par_iter().zip(kinds).with_min_len(1 << 14);
            let others = all.filter(|&(it, &kind)| kind == Kind::Varying && it.0 == NO_CLASS);
            if others.count() <= LEAST_OTHER_ROWS * centres.count() {
                return Ok(Self::default());
            }
        }

        let inner_radius = centres.radius;
        let new_class = |centre| NearClass { centre, members: Vec::new(), radius: 0.0 };
        let mut classes: Vec<_> = centres.into_shapes().map(new_class).collect();
        let mut inner = vec![Vec::new(); classes.len()];
        for (position, &(number, distance)) in (0..).zip(&places) {
            let Some(class) = classes.get_mut(number as usize) else { continue };
            class.members.push(position);
            if distance <= inner_radius {
                inner[number as usize].push(position);
                class.radius = class.radius.max(distance);
            }
        }
        // In a self-join a member is a row too, and its class must be able to fill its lists.
        let class_of = by_position(places.len(), |position| {
            let (number, distance) = places[position];
            let is_left_out = inner.get(number as usize).is_some_and(|inner| {
                let is_filled =
                    |list| search.query(list).preferred(inner).nth(search.k - 1).is_some();
                let mut lists = (position..search.lists()).step_by(search.positions());
                distance <= inner_radius && (search.join == Join::AbJoin || lists.all(is_filled))
            });
            if is_left_out { number } else { NO_CLASS }
        });
        Ok(Self { classes, class_of })
    }
}
