"""usage: busy.py SECONDS. Keeps several parts of CPython busy for that much CPU time."""

import json
import random
import re
import sys
import time
import zlib


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


while time.process_time() < float(sys.argv[1]):
    table = [{f"key {i}": [random.random() for _ in range(20)], "x": "x" * i} for i in range(500)]
    text = json.dumps(table)
    json.loads(text)
    re.findall(r"\d+\.\d{3}", text)
    zlib.compress(text.encode())
    sorted(text.split())
    fibonacci(22)
