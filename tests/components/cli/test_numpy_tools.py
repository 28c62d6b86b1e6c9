import subprocess
import sys


def test_numpys_tools_are_imported_only_when_they_are_used():
    code = """
import sys
from whyboard.components.cli import numpy_tools
numpy_tools.defer()
import numpy, sklearn.ensemble
print("numpy.f2py" in sys.modules, numpy.f2py.get_include.__module__, "numpy.f2py" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == ["False", "numpy.f2py", "True"]
