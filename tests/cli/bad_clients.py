"""Clients that are silent, slow, deaf or send too much, all at once, until the file `stop` exists.

It makes the file `ready` once they are all at it.
"""

import os
import pathlib
import socket
import time


def connect():
    client = socket.socket(socket.AF_UNIX)
    client.connect(os.environ["RECLAIMSCOPE_SOCKET"])
    return client


def send_until_refused(client, data, patience):
    """Returns whether the recorder stopped reading before it had taken 64 MiB."""
    client.settimeout(patience)
    try:
        for _ in range((64 << 20) // len(data)):
            client.sendall(data)
    except (TimeoutError, ConnectionError):
        return True
    return False


silent = [connect() for _ in range(300)]

endless = connect()
assert send_until_refused(endless, b"x" * 65536, 120)
assert b"longer than 256 KiB" in endless.recv(4096)

deaf = connect()
assert send_until_refused(deaf, b"status\n" * 1000, 0.3)

hoarder = connect()
answers = hoarder.makefile()
for number in range(200):
    hoarder.sendall(b"env key%d value=%s\n" % (number, b"x" * 200_000))
    answer = answers.readline()
assert "at most 16 MiB" in answer, answer
answers.close()
hoarder.close()

slow = connect()
pathlib.Path("ready").touch()
while not os.path.exists("stop"):
    slow.send(b"m")
    time.sleep(0.02)
