"""Making lifters. Only this package imports torch."""
