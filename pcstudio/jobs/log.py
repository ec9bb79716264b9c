"""A job's events in words."""

from pcstudio.settings.events import Begun, DataSummary, Estimate, Event, Note, State


def duration(seconds: float) -> str:
    """In the largest unit that suits it."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 48 * 3600 else f"{seconds / 86400:.0f} days"


def describe(event: Event) -> str:
    """The event as lines of a log; empty for those that only move a bar or a curve."""
    match event:
        case Note():
            return event.text
        case State() if event.status != "running":
            return ": ".join(filter(None, (event.status.capitalize(), event.message)))
        case Begun():
            return f"Training on {event.device} from epoch {event.epoch:.4g} to {event.epochs}"
        case Estimate():
            return (
                f"About {duration(event.epochs * event.seconds_per_epoch)} for {event.epochs} epochs on {event.device}"
            )
        case DataSummary():
            classes = f"{len(event.classes)} classes" if any(row.name for row in event.classes) else "no labels"
            lines = [f"{event.name}: {event.train} training and {event.test} test objects, {classes}"]
            lines[0] += f", {event.up} up" if event.up else ", up unknown"
            problems = event.left_out
            lines += [f"Left out: {problem}" for problem in problems[:10]]
            return "\n".join(lines + [f"Left out: {len(problems) - 10} more"] * (len(problems) > 10))
    return ""
