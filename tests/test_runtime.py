import subprocess
import sys

PROGRAM = """
import sys
import numpy as np
from diglot.audio.speech import StreamDetector

StreamDetector().hear(np.ones(512, np.float32))
print(sys.float_info.min / 2 > 0)
"""


def test_the_first_graph_leaves_the_programs_arithmetic_as_it_was():
    """ONNX Runtime's `set_denormal_as_zero` would stay in force on the thread that loaded it."""
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True) == "True\n"
