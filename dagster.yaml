telemetry:
  enabled: false

# The newsletter dialog.
nux:
  enabled: false

# Runs would only wait for one another at the dataset's lock.
concurrency:
  runs:
    max_concurrent_runs: 1
