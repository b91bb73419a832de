"""Writes the made-up cohort in `cohort/`, and one made-up plan as `plan.csv`."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).parent
EDGES = np.arange(0.0, 76.0)
CENTRES = EDGES[1:] - 0.5
ELECTIVE_DOSE = {"Standard": 58.0, "Reduced": 52.0, "Minimal": 44.0}


def peak(cc: float, dose: float, spread: float) -> NDArray[np.float64]:
    """Return the cc in each bin for a volume whose dose is normally distributed."""
    shape = np.exp(-(((CENTRES - dose) / spread) ** 2) / 2)
    return np.asarray(cc * shape / shape.sum())


def main() -> None:
    random = np.random.default_rng(1)
    (HERE / "cohort").mkdir(exist_ok=True)
    for case in range(1, 7):
        boost, elective = random.uniform(30, 70), random.uniform(90, 160)
        for plan, dose in ELECTIVE_DOSE.items():
            volume = peak(boost, 67, 1.5) + peak(elective, dose + random.normal(), 2.5)
            rows = np.array([CENTRES, volume.round(3)])
            np.savetxt(HERE / "cohort" / f"case{case}_{plan}.csv", rows, "%g", ",")

    bins = [peak(50, 67, 1.5) + peak(120, 55, 2.5), peak(28, 24, 11), peak(20, 31, 5)]
    curves = [np.append(np.cumsum(volume[::-1])[::-1], 0).round(3) for volume in bins]
    header = "Dose [cGy],CTV [cc],Parotid [cc],Cord [cc]"
    columns = np.transpose([100 * EDGES, *curves])
    np.savetxt(HERE / "plan.csv", columns, "%g", ",", header=header, comments="")


if __name__ == "__main__":
    main()
