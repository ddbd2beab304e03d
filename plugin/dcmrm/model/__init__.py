"""The paper's equations, calibration, baselines and metrics: arrays in, arrays out, no I/O."""
