"""AgglomerativeART: its estimator, its tree of merges, and the kinds of row that it merges."""
