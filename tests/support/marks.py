"""Marks that choose how a fixture is built, or where a test runs."""

import sys

import pytest

shared = pytest.mark.parametrize("pair", [["--shared"]], indirect=True)
unix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs a Unix shell, paths, modes, zones or sockets")
