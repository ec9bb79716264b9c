"""How a job's state is put."""

from pcstudio.gui.jobs.watch import Watched
from pcstudio.jobs.log import duration


def standing(watched: Watched) -> tuple[str, str]:
    """A few words, and the role that colours them."""
    status, begun, stage = watched.status, watched.begun, watched.progress
    place = f"{min(int(watched.epoch) + 1, begun.epochs)} of {begun.epochs}" if begun else ""
    if watched.damage:
        return "Damaged", "danger"
    if status == "running":
        if begun and watched.epoch < begun.epochs and (watched.steps or not stage):
            left = f", {duration(watched.steps[-1].seconds_left)} left" if watched.steps else ""
            return f"Epoch {place}{left}", "muted"
        return f"{stage.stage}…" if stage else "Finishing…" if begun else "Starting…", "muted"
    if status in ("finished", "stopped"):
        return "Finished" if status == "finished" else "Stopped early, best kept", "good"
    if status in ("starting", "queued"):
        return "Starting…" if status == "starting" else "Waiting for the device", "muted"
    at = f" in epoch {place}" if begun else ""
    return f"{status.capitalize()}{at}", {"failed": "danger", "interrupted": "warning"}.get(status, "muted")


def trouble(watched: Watched) -> str:
    """What went wrong, and what to change."""
    if watched.damage:
        return watched.damage
    if watched.status == "interrupted":
        return (
            "The worker ended without a word: the computer restarted, or ran out of memory or disk. Resume carries on."
        )
    message = watched.state.message if watched.status == "failed" else ""
    return message[:1].upper() + message[1:]


def share_done(watched: Watched) -> float:
    """From 0 to 1: of the epochs once training has begun, and else of the present stage."""
    if watched.begun:
        return watched.epoch / watched.begun.epochs
    return watched.progress.done / max(watched.progress.total, 1) if watched.progress else 0
