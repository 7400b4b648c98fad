"""Frame-level ranking metrics: how well one score per frame separates defective frames from clean ones."""

import numpy as np
from numpy.typing import ArrayLike


def compute_ranking_metrics(scores: ArrayLike, is_positive: ArrayLike) -> tuple[float | None, float | None]:
    """Returns the AUROC and the average precision of (N,) `scores`; both are None unless both classes occur.

    A tie counts as half a correct pair in the AUROC, and as one threshold in the AP. Scores may be infinite.
    """
    scores = np.asarray(scores, float)
    is_positive = np.asarray(is_positive, bool)
    positives = np.sort(scores[is_positive])
    negatives = np.sort(scores[~is_positive])
    if not (len(positives) and len(negatives)):
        return None, None
    lower_counts = negatives.searchsorted(positives, "left")
    lower_or_equal_counts = negatives.searchsorted(positives, "right")
    auroc = (lower_counts + lower_or_equal_counts).mean() / (2 * len(negatives))
    true_positive_counts = len(positives) - positives.searchsorted(positives, "left")
    precisions = true_positive_counts / (true_positive_counts + len(negatives) - lower_counts)
    return float(auroc), float(precisions.mean())
