"""The table of who gets what from every route, and the test that checks it. Benchmarks and other tests reuse it."""
