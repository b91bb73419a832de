//! A protocol's limits on metrics, and the verdict on a value.

use finecomb_core::{Error, Result, quote};

use super::metric::Metric;

/// Values this close to a limit, as a share of it, are on it.
const ROUNDING: f64 = 1e-9;

/// The signs of a limit, each with whether it is an upper one and whether the limit itself passes.
const SIGNS: [(&str, bool, bool); 8] = [
    ("<=", true, true),
    ("≤", true, true),
    ("=<", true, true),
    ("<", true, false),
    (">=", false, true),
    ("≥", false, true),
    ("=>", false, true),
    (">", false, false),
];

/// How a value stands to a constraint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It keeps the limit.
    Pass,
    /// It keeps only the looser limit.
    Acceptable,
    /// It keeps neither.
    Fail,
    /// It is not known, or not for the whole structure.
    Unknown,
}

impl Verdict {
    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        ["pass", "acceptable", "fail", "unknown"][self as usize]
    }
}

/// One row of a protocol.
#[derive(Clone, Debug)]
pub struct Constraint {
    /// The structure, as the protocol names it.
    pub structure: String,
    /// The metric, in the unit of the limit.
    pub metric: Metric,
    /// The limit as it was written.
    pub limit: String,
    /// The limit, and any looser one.
    limits: Vec<Limit>,
}

#[derive(Clone, Copy, Debug)]
struct Limit {
    value: f64,
    is_upper: bool,
    is_included: bool,
}

impl Constraint {
    /// A `limit` such as `< 45` or `>= 95%`. An `acceptable` one may be empty, and needs no sign.
    pub fn new(structure: &str, metric: &str, limit: &str, acceptable: &str) -> Result<Self> {
        let (mut parsed, (strict, unit)) = (metric.parse::<Metric>()?, Limit::parse(limit, None)?);
        if !unit.is_empty() && !unit.eq_ignore_ascii_case(parsed.unit()) {
            let converted = format!("{}[{unit}]", metric.trim())
                .parse()
                .ok()
                .filter(|_| !metric.contains(['[', '_']));
            parsed = converted.ok_or_else(|| {
                Error::Data(format!("{} is not in {}", quote(metric), quote(unit)))
            })?;
        }
        let mut limits = vec![strict];
        if !acceptable.is_empty() {
            let (loose, unit) = Limit::parse(acceptable, Some(strict))?;
            let is_looser = loose.is_upper == strict.is_upper
                && (loose.value == strict.value || loose.is_kept_by(strict.value));
            if !is_looser || !(unit.is_empty() || unit.eq_ignore_ascii_case(parsed.unit())) {
                return Err(Error::Data(format!(
                    "{} must be looser than {}, and in its unit",
                    quote(acceptable),
                    quote(limit)
                )));
            }
            limits.push(loose);
        }
        Ok(Self { structure: structure.into(), metric: parsed, limit: limit.into(), limits })
    }

    /// The verdict on `value`, which is NaN if it is not known.
    pub fn verdict(&self, value: f64) -> Verdict {
        match self.limits.iter().position(|limit| limit.is_kept_by(value)) {
            _ if value.is_nan() => Verdict::Unknown,
            Some(0) => Verdict::Pass,
            Some(_) => Verdict::Acceptable,
            None => Verdict::Fail,
        }
    }
}

impl Limit {
    /// The limit and its unit. Without a sign, it has that of `usual`.
    fn parse(text: &str, usual: Option<Self>) -> Result<(Self, &str)> {
        let signed = SIGNS.iter().find_map(|&(sign, is_upper, is_included)| {
            Some((text.trim().strip_prefix(sign)?, is_upper, is_included))
        });
        let parsed = signed.or(usual.map(|it| (text, it.is_upper, it.is_included))).and_then(
            |(rest, is_upper, is_included)| {
                // No unit starts with the letter of an exponent.
                let starts_unit =
                    |c: char| c.is_alphabetic() && !matches!(c, 'e' | 'E') || c == '%';
                let (number, unit) = rest.split_at(rest.find(starts_unit).unwrap_or(rest.len()));
                // A comma before three digits may group thousands.
                let is_clear = number
                    .trim()
                    .split_once(',')
                    .is_none_or(|(whole, decimals)| whole == "0" || decimals.len() != 3);
                Some((
                    Self {
                        value: number.trim().replace(',', ".").parse().ok().filter(|_| is_clear)?,
                        is_upper,
                        is_included,
                    },
                    unit.trim(),
                ))
            },
        );
        parsed.ok_or_else(|| {
            Error::Data(format!(
                "the limit {} must be a sign and a plain number, as in < 45 or >= 0.95",
                quote(text)
            ))
        })
    }

    fn is_kept_by(self, value: f64) -> bool {
        let is_on = (value - self.value).abs() <= ROUNDING * self.value.abs();
        if is_on { self.is_included } else { (value < self.value) == self.is_upper }
    }
}
