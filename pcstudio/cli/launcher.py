def launcher() -> int:
    """Add pcstudio, with its icon, to the Start menu, Launchpad or the applications menu."""
    from pcstudio.gui.launcher import add_launcher

    print(f"Added {add_launcher()}")
    return 0
