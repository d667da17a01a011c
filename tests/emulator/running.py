"""Runs npm's `emulate`, a Google that we did not write."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
PROGRAM = HERE / "node_modules/emulate/dist/index.js"
PATIENCE = 60


@contextmanager
def emulate(folder, google):
    """Gives its address. `google` is the users, clients and labels that it starts with."""
    contents = folder / "google.json"
    contents.write_text(json.dumps({"google": google}))
    command = ["node", "--require", HERE / "loopback.cjs", PROGRAM, "--service", "google", "--seed", contents]
    with subprocess.Popen(
        command, cwd=folder, env={"PATH": os.environ["PATH"]}, stdout=subprocess.PIPE, text=True
    ) as process:
        watchdog = threading.Timer(PATIENCE, process.kill)
        watchdog.start()
        try:
            line = next((line for line in process.stdout if line.startswith("Listening at ")), None)
            assert line, "emulate did not start."
            watchdog.cancel()
            yield line.split()[-1]
        finally:
            watchdog.cancel()
            process.terminate()
