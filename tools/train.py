#!/usr/bin/env python3
"""Equivalent to `tbm train`."""

import sys

from tbm.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
