"""Running CLI agents in tests."""

import psutil


def processes_marked(mark):
    """Living processes with `mark` in their command line."""
    everyone = psutil.process_iter(["cmdline"])
    return [each for each in everyone if mark in " ".join(each.info["cmdline"] or ())]
