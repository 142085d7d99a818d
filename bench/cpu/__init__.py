"""The factorizations on one core of the CPU, beside their peers."""
