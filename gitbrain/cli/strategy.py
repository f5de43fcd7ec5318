"""git-merge-gitbrain: the merge that sync makes, as a strategy for plain `git pull`.

Git passes the bases, then `--`, HEAD and the other commit. Status 2 tells it that nothing was touched.
"""

import os
import sys

from gitbrain.base.errors import GitbrainError
from gitbrain.home.caller import caller_in
from gitbrain.home.home import home_path
from gitbrain.session import open_session
from gitbrain.sync.strategy import merge_into_work_tree


def run() -> None:

    arguments = [word for word in sys.argv[1:] if word == "--" or not word.startswith("--")]
    if "--" not in arguments or len(arguments) - arguments.index("--") != 3:
        print("git runs this by itself, to merge one commit into a brain. Try `gitbrain sync`.", file=sys.stderr)
        sys.exit(2)
    try:
        with open_session(home_path(os.environ), None, caller_in()) as view:
            merge_into_work_tree(view.context, os.getcwd(), arguments[: arguments.index("--")], arguments[-1])
    except GitbrainError as error:
        print(f"error: {error.message}\nhint: {error.hint}", file=sys.stderr)
        sys.exit(2)
