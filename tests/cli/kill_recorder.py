"""Kills a recorder at random moments while markers and results stream in, and checks its file.

usage: kill_recorder.py KILLS COMMAND...      with RECLAIMSCOPE_DB and RECLAIMSCOPE_SOCKET set
"""

import itertools
import os
import random
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

NUMBERS = itertools.count(1)


def converse(recorder, acknowledged, on_first_answer):
    """Sends requests until the recorder dies, and notes those that it acknowledged."""
    with socket.socket(socket.AF_UNIX) as client:
        while client.connect_ex(os.environ["RECLAIMSCOPE_SOCKET"]):
            if recorder.poll() is not None:
                return
            time.sleep(0.001)
        answers = client.makefile()
        try:
            for number in NUMBERS:
                for request in (f"mark p{number}", f"result r{number} {number}"):
                    client.sendall(request.encode() + b"\n")
                    answer = answers.readline()
                    if not answer:
                        return
                    assert answer.startswith("ok"), answer
                    acknowledged.add(request.split()[1])
                    on_first_answer.set()
                time.sleep(0.005)
        except ConnectionError:
            return


def kill_soon(recorder, answered, during_start):
    if not during_start:
        answered.wait(120)
    time.sleep(random.uniform(0, 0.05 if during_start else 0.02))
    recorder.kill()


def check(acknowledged, thoroughly):
    # Read-only, so that the next recorder finds the write-ahead log as the last one left it.
    with closing(sqlite3.connect(f"file:{os.environ['RECLAIMSCOPE_DB']}?mode=ro", uri=True)) as db:
        if thoroughly:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        stored = db.execute("SELECT phase FROM phases UNION ALL SELECT name FROM results")
        missing = acknowledged - {name for (name,) in stored}
        assert not missing, f"acknowledged, and lost: {missing}"


def main():
    acknowledged = set()
    for kill in range(int(sys.argv[1])):
        recorder = subprocess.Popen(sys.argv[2:], stderr=subprocess.PIPE, text=True)
        answered = threading.Event()
        killer = threading.Thread(target=kill_soon, args=(recorder, answered, kill % 4 == 3))
        killer.start()
        converse(recorder, acknowledged, answered)
        answered.set()
        killer.join()
        log = recorder.communicate()[1]
        assert recorder.returncode == -signal.SIGKILL, log
        check(acknowledged, thoroughly=kill % 10 == 9)
    print(len(acknowledged))


main()
