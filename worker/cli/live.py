"""The command that watches the results."""


def live() -> None:
    """Watch the results topic, and raise alerts when a share jumps or `unsupported` drifts."""
    from worker.cli.process import execute
    from worker.live.app import run_live

    execute(run_live, until_stopped=True)
