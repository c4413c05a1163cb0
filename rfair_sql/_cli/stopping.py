"""Makes Ctrl-C and a polite kill stop the command at once, and clean up."""

import signal
import socket
import sys
import threading

was_stopped = threading.Event()
"""A library may turn the interrupt into an error of its own, which is then not the news."""


def stop_promptly() -> None:
    """Python handles a signal only between steps, and one scan in DuckDB can be a long step."""
    signal.signal(signal.SIGTERM, _stop)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, _stop)
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach())

    def watch() -> None:
        while True:
            is_stop = receiver.recv(1)[0] in (signal.SIGINT, signal.SIGTERM)
            if is_stop and (engine := sys.modules.get("rfair_sql._db.engine")):
                engine.interrupt_all()

    threading.Thread(target=watch, daemon=True).start()


def _stop(*_: object) -> None:
    was_stopped.set()
    raise KeyboardInterrupt
