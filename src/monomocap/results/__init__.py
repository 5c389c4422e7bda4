"""The folder that holds one input's results: choosing it, reusing what is in it, and filling it safely."""
