"""Scores a recording of speech: `score.py FILE.wav SAID HEARD`, where each of those is a channel's number."""

import json
import sys

import numpy as np
from numpy.typing import NDArray
from pesq import pesq
from pystoi import stoi
from scipy import signal
from scipy.io import wavfile

RATE = 16_000
PIECE = 8 * RATE
Sound = NDArray[np.float64]


def envelope(sound: Sound) -> Sound:
    """A codec keeps the loudness of speech better than its phase."""
    smooth = signal.sosfiltfilt(signal.butter(2, 200, fs=RATE, output="sos"), np.abs(sound))
    return smooth - smooth.mean()


def delay(said: Sound, heard: Sound) -> int:
    """In samples. `heard` begins with `said`, and is a second longer."""
    return int(np.argmax(signal.correlate(envelope(heard), envelope(said), "valid")))


def aligned(said: Sound, heard: Sound, start: int) -> tuple[list[int], Sound]:
    """STOI can't follow a delay that changes, so each second is lined up by itself."""
    seconds = range(start, start + PIECE, RATE)
    delays = [delay(said[at : at + RATE], heard[at : at + 2 * RATE]) for at in seconds]
    return delays, np.concatenate([heard[at + by : at + by + RATE] for at, by in zip(seconds, delays)])


rate, samples = wavfile.read(sys.argv[1])
said, heard = (signal.resample_poly(samples[:, int(it)].astype(np.float64), RATE, rate) for it in sys.argv[2:4])
delays, qualities, clarities = [], [], []
for start in range(0, len(said) - PIECE - RATE, PIECE):
    found, lined_up = aligned(said, heard, start)
    by = int(np.median(found))
    delays += found
    qualities.append(pesq(RATE, said[start : start + PIECE], heard[start + by : start + by + PIECE], "wb"))
    clarities.append(stoi(said[start : start + PIECE], lined_up, RATE))
print(json.dumps({"delay_ms": np.median(delays) * 1000 / RATE, "pesq": np.mean(qualities), "stoi": np.mean(clarities)}))
