#!/usr/bin/env python3
"""Equivalent to `tbm inspect`."""

import sys

from tbm.cli import main

if __name__ == "__main__":
    main(["inspect", *sys.argv[1:]])
