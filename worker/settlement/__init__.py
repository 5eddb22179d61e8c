"""From credits to money paid: the registry, corrections, closed months, statements and payouts."""
