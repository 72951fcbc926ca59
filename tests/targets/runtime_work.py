"""Works in `inner`, which `outer` calls."""


def inner(count):
    total = 0
    for i in range(count):
        total = (total * 31 + i) % 1000003
    return total


def outer():
    for _ in range(300):
        inner(10000)


outer()
