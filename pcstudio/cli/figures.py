from pathlib import Path


def figures(job: Path, /, *, out: Path) -> int:
    """Save the figures of a run, an evaluation or a study as SVG and PNG at print size, and their data as CSV.

    Parameters
    ----------
    job
        The folder that was given as --out.
    out
        A new folder for the files.
    """
    from pcstudio.tasks.figures import figures

    for path in figures(job, out):
        print(path)
    return 0
