import tracemalloc


def measure_peak_memory(function, *arguments):
    """The function's return value, and the peak number of bytes that it allocated."""
    tracemalloc.start()
    try:
        return function(*arguments), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
