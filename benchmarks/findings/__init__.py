"""Calibration, accuracy and speed of contrast, trend, senses, bootstrap, compare and WEAT."""
