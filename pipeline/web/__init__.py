"""The worker over HTTP: health, metrics, scoring, labels and the review page."""
