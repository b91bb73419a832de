"""Makes counts.csv and samples.csv: made-up read counts of 120 genes in 30 patients' tissue.

In a tumour, G007 and G042 trade places. So do G015 and G088, less clearly. G100 lies between G023
and G061 in tumours and outside them in normal tissue, which no pair can show.
"""

from pathlib import Path

import numpy as np

GENES, PATIENTS = 120, 30

random = np.random.default_rng(4)
tumour = np.tile([False, True], PATIENTS)
level = random.normal(3, 2, (GENES, 1)) + random.normal(0, 0.4, (GENES, 2 * PATIENTS))
for first, second, shift in ((7, 42, 0.4), (15, 88, 0.25)):
    change = np.where(tumour, shift, -shift)
    level[[first, second]] = 4 + random.normal([change, -change], 0.4)
rising, direction = random.choice([-1, 1], (2, 2 * PATIENTS))
level[[23, 61]] = 6 + 0.4 * rising, 6 - 0.4 * rising
level[100] = 6 + np.where(tumour, 0, 0.9 * direction)
counts = random.poisson(np.exp(level) * random.uniform(0.5, 1.5, 2 * PATIENTS))

samples = [f"P{patient:02}{tissue}" for patient in range(PATIENTS) for tissue in "NT"]
matrix = [["gene", *samples]] + [[f"G{gene:03}", *map(str, row)] for gene, row in enumerate(counts)]
labels = [["sample", "tissue", "patient"]]
labels += [[name, "tumour" if name.endswith("T") else "normal", name[:-1]] for name in samples]
for name, rows in (("counts.csv", matrix), ("samples.csv", labels)):
    Path(__file__).with_name(name).write_text("".join(",".join(row) + "\n" for row in rows))
