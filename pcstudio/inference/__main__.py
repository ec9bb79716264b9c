import gc
import os
import signal

import numpy as np

from pcstudio.inference.server import Server

if __name__ == "__main__":
    # The pipes get descriptors of their own, so that no library's print or prompt can touch them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # Ctrl+C in the terminal is for the window; this process follows when its pipe closes.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Importing torch makes a million long-lived objects, which the default threshold sweeps again and again.
    gc.set_threshold(50_000, 50, 100)
    # Once glibc has freed one large block, it reuses smaller ones instead of faulting in fresh pages for each tensor.
    np.empty(30 << 20, np.uint8)
    Server(requests, replies).serve()
