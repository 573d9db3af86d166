"""Which ads are one role: sketch each ad, block, score the pairs, cluster."""
