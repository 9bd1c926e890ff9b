"""Score users' recordings with a frozen model: from files to windows, scores and verdicts."""
