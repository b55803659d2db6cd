"""Learning from a user's data into a profile: fit, evaluate on what was held back, keep what helps."""
