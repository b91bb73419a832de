"""Makes pump.csv: four weeks of a made-up water pump's flow, every half hour, with two faults."""

from pathlib import Path

import numpy as np

PER_DAY = 48

index = np.arange(28 * PER_DAY)
hour = index % PER_DAY / 2
morning = np.where(index // PER_DAY % 7 >= 5, 9.5, 7.0)  # later at the weekend
flow = 20 + 30 * np.exp(-((hour - morning) ** 2) / 5) + 22 * np.exp(-((hour - 19) ** 2) / 8)
flow += np.random.default_rng(7).normal(0, 0.6, len(index))
flow[9 * PER_DAY + 2 : 9 * PER_DAY + 7] += 18  # a leak in the night of the tenth day
flow[22 * PER_DAY + 36 : 22 * PER_DAY + 40] = 12  # a stall in the evening of the 23rd

times = np.datetime64("2024-01-01T00:00") + index * np.timedelta64(30, "m")
rows = (f"{str(at).replace('T', ' ')},{value:.2f}\n" for at, value in zip(times, flow, strict=True))
Path(__file__).with_name("pump.csv").write_text("time,flow\n" + "".join(rows))
