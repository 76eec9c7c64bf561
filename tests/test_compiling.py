import os
import subprocess
import sys

PROGRAM = """
import sys, numpy, photic
image = numpy.array([[[10, 20, 30]]], "uint8")
swap = photic.Grade(photic.Grade.identity().table[..., ::-1])
print(swap.apply(image).tolist(), "numba.np.arraymath" in sys.modules)
print(swap.apply(image.astype(sys.argv[1])).tolist())
"""


def test_a_later_run_loads_its_kernel_without_the_compiler_and_can_still_compile(tmp_path):
    def run(dtype):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, "-c", PROGRAM, dtype]
        return subprocess.check_output(command, env=environment, text=True).splitlines()

    assert run("uint8") == ["[[[30, 20, 10]]] True", "[[[30, 20, 10]]]"]
    assert run("uint16") == ["[[[30, 20, 10]]] False", "[[[30, 20, 10]]]"]
