"""The files under templates/."""

import os

_PACKAGE = os.path.dirname(os.path.dirname(__file__))


def template(name: str) -> bytes:
    # A wheel carries the folder inside the package; a checkout keeps it alongside.
    packaged = os.path.join(_PACKAGE, "templates")
    folder = packaged if os.path.isdir(packaged) else os.path.join(os.path.dirname(_PACKAGE), "templates")
    with open(os.path.join(folder, name), "rb") as file:
        return file.read()
