"""The audit that people write today: load every table with PyIceberg, on 16 threads.

Prints the seconds that the loop took, and how many tables did not load.
"""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from pyiceberg.catalog.hive import HiveCatalog

THREADS = 16


class Connection(threading.local):
    """One for each thread, since a Thrift connection carries one call at a time."""

    def __init__(self, uri: str, endpoint: str) -> None:
        # With no region, PyIceberg would ask AWS for it.
        properties = {"uri": uri, "s3.endpoint": endpoint, "s3.region": "us-east-1"}
        self.catalog = HiveCatalog("bench", **properties)

    def is_broken(self, name: str) -> bool:
        try:
            self.catalog.load_table(name)
        except FileNotFoundError:
            return True
        return False


def main() -> None:
    connection = Connection(sys.argv[1], sys.argv[2])
    names = sys.stdin.read().split()
    started = time.monotonic()
    with ThreadPoolExecutor(THREADS) as pool:
        broken = sum(pool.map(connection.is_broken, names))
    print(time.monotonic() - started, broken)


if __name__ == "__main__":
    main()
