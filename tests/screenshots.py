"""Every page of the dashboard on the sample home, to look at: python tests/screenshots.py FOLDER"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright
from support import sample
from support.dashboard import PAGES, dashboard
from support.users import User

LOOKS = {"light": (1280, "light"), "dark": (1280, "dark"), "narrow": (390, "light")}

with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    for name in [name for name in os.environ if name.startswith(("GIT", "CLAUDE"))]:
        del os.environ[name]
    machine = User(Path(folder, "code"), Path(folder, "home"))
    machine.text("config", "set", "author", "dev")
    shop, ids = sample.fill(machine)
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    paths = [
        *(f"shop/{page}" for page in PAGES),
        f"shop/record/{ids['memory']}",
        f"shop/edit/{ids['memory']}",
        "_all/",
        "docs-site/tasks",
    ]
    with dashboard(shop, "y") as url:
        for look, (width, scheme) in LOOKS.items():
            page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
            for number, path in enumerate(paths):
                page.goto(url + path)
                page.screenshot(path=Path(sys.argv[1], f"{look}-{number:02}.png"), full_page=True)
