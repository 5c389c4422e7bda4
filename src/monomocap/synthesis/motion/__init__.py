"""Motion capture to compose scenes from."""
