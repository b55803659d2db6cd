import numpy as np
import pytest

from diglot import OptionError
from diglot.audio.lines import Line

TIMES = np.arange(32_000) / 16_000


def tone(hz):
    return (0.1 * np.sin(2 * np.pi * hz * TIMES)).astype(np.float32)


def decibels(samples, low_hz=0, high_hz=8000):
    power = np.abs(np.fft.rfft(samples)) ** 2
    return 10 * np.log10(power[2 * low_hz : 2 * high_hz].sum())


@pytest.mark.parametrize("codec", ["mulaw", "alaw", "gsm"])
def test_a_line_passes_its_band_and_nothing_else(codec):
    line = Line(codec)

    assert len(line.transmit(tone(1000)[:-7])) == len(TIMES) - 7
    assert decibels(line.transmit(tone(1000))) == pytest.approx(decibels(tone(1000)), abs=0.5)
    assert all(decibels(line.transmit(tone(hz))) < decibels(tone(hz)) - 30 for hz in (60, 6000))


@pytest.mark.parametrize(("codec", "least", "most"), [("mulaw", 30, 45), ("alaw", 30, 45), ("gsm", 10, 33)])
def test_a_codec_adds_its_own_distortion(codec, least, most):
    sent = Line(codec).transmit(tone(1003))

    assert least < decibels(sent, 990, 1016) - decibels(sent, 1100) < most


def test_white_noise_has_its_level_and_follows_the_seed():
    line = Line(snr_db=10)
    sent = line.transmit(tone(1000), 1)

    # An eighth of the noise lies between 1.5 and 2.5 kHz.
    assert decibels(sent, 995, 1005) - decibels(sent, 1500, 2500) == pytest.approx(10 + 9, abs=0.7)
    assert np.array_equal(sent, line.transmit(tone(1000), 1))
    assert not np.array_equal(sent, line.transmit(tone(1000), 2))


def test_pink_noise_has_equal_power_in_each_octave():
    sent = Line(snr_db=0, noise_slope=1).transmit(tone(3000))

    assert decibels(sent, 500, 1000) == pytest.approx(decibels(sent, 1000, 2000), abs=0.7)


@pytest.mark.parametrize("settings", [{"codec": "mp3"}, {"band_hz": (300, 7000)}])
def test_an_impossible_line_is_refused(settings):
    with pytest.raises(OptionError):
        Line(**settings)
