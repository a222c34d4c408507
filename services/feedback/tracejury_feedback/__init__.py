"""Users' thumbs: accepted over HTTP or read from MLflow, matched to their answers, and mirrored."""
