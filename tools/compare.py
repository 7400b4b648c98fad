#!/usr/bin/env python3
"""Equivalent to `tbm compare`."""

import sys

from tbm.cli import main

if __name__ == "__main__":
    main(["compare", *sys.argv[1:]])
