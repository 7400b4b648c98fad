"""Labelled datasets: loading, checks and export."""

from tbm.labels.checks import check_dataset
from tbm.labels.dataset import Dataset, DatasetIssue, LabelledFrame
from tbm.labels.loading import load_dataset, scan_dataset

__all__ = ["Dataset", "DatasetIssue", "LabelledFrame", "check_dataset", "load_dataset", "scan_dataset"]
