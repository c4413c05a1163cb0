"""Makes Ctrl-C and a polite kill stop the command at once, and clean up."""

import signal
import socket
import sys
import threading


def stop_promptly() -> None:
    """Python handles a signal only between steps, and one scan in DuckDB can be a long step."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach())

    def watch() -> None:
        while True:
            is_stop = receiver.recv(1)[0] in (signal.SIGINT, signal.SIGTERM)
            if is_stop and (engine := sys.modules.get("rfair_sql._db.engine")):
                engine.interrupt_all()

    threading.Thread(target=watch, daemon=True).start()
