"""Training data: the split, the frame cache, the patch sampler and its transforms."""
