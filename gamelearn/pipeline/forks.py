"""Starts a job: `python -m gamelearn.pipeline.forks OUTPUT [RESULT]`. Only the Snakemake rules call it.

Importing the libraries takes longer than a short job's work. So a local run keeps a fork server, which imports them
once, and a short job hands it its arguments, environment and streams. Any other job runs in its own process.
"""

import gc
import json
import os
import select
import signal
import socket
import sys
from contextlib import suppress

ADDRESS = "GAMELEARN_FORK_SERVER"
STREAMS = [1, 2, 3]  # the rule hands over Snakemake's own stderr as the third
DECLINED = b"-"


def serve(listener: socket.socket) -> None:
    """Until Ctrl-C, or until Snakemake is gone, however it goes: it holds the other end of standard input."""
    from gamelearn.pipeline import job

    if callable(handler := signal.getsignal(signal.SIGINT)):
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # or an import could swallow Ctrl-C
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as client:
            streams = socket.recv_fds(client, 1, len(STREAMS))[1]
            arguments, environment = json.loads(client.makefile().read())
            if not job.preload(*arguments, only_short=True):
                client.send(DECLINED)
            elif not os.fork():
                listener.close()
                signal.signal(signal.SIGINT, handler)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                _become(client, streams, arguments, environment)
            for stream in streams:
                os.close(stream)


def _become(client: socket.socket, streams: list[int], arguments: list[str], environment: dict) -> None:
    from threadpoolctl import threadpool_limits

    from gamelearn.pipeline import job

    os.dup2(streams[0], 1)
    os.dup2(streams[1], 2)
    os.environ.update(environment)
    threadpool_limits(int(environment["OMP_NUM_THREADS"]))
    status = 1
    try:
        job.show_bars(streams[2])
        job.main(*arguments)
        status = 0
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else 1
        if status != stop.code:
            print(stop.code, file=sys.stderr)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    with suppress(OSError):
        client.send(bytes([status]))
    os._exit(status)


def _request(arguments: list[str]) -> int | None:
    """The exit status of the job, or None if no server takes it."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # while the fork cleans up
    try:
        with socket.socket(socket.AF_UNIX) as server:
            server.connect(os.environ[ADDRESS])
            socket.send_fds(server, [b"."], STREAMS)
            server.sendall(json.dumps([arguments, dict(os.environ)]).encode())
            server.shutdown(socket.SHUT_WR)
            answer = server.recv(1)
    except (KeyError, OSError):  # also if the server has ended before it read the request
        return None
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    if not answer:
        sys.exit("gamelearn: the job's process was killed.")
    return None if answer == DECLINED else answer[0]


if __name__ == "__main__":
    gc.set_threshold(50_000)  # compiling and reporting make millions of objects, and little garbage
    if sys.argv[1] == "--serve":
        serve(socket.socket(fileno=int(sys.argv[2])))
        os._exit(0)
    if (status := _request(sys.argv[1:])) is None:
        from gamelearn.pipeline import job

        job.show_bars(STREAMS[2])
        job.preload(*sys.argv[1:])
        job.main(*sys.argv[1:])
    sys.exit(status)
