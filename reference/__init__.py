"""The three networks written equation by equation: the tests' oracle, and the benchmarks' baseline."""
