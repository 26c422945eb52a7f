"""Records that commit together with the change that they tell of."""
