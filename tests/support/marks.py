"""Marks that choose how a fixture is built."""

import pytest

shared = pytest.mark.parametrize("pair", [["--shared"]], indirect=True)
