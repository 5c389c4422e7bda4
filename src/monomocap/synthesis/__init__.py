"""From motion capture to scenes with known truth, for training and for evaluation."""
