"""How often the tests are wrong, on synthetic data: `python -m benchmarks.calibration [RUNS]`."""
