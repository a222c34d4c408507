"""Users' own scorers: functions, rubric files and MLflow scorers."""
