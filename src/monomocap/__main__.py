"""`python -m monomocap`, which is also how `accelerate launch -m monomocap` starts it."""

from monomocap.cli.main import main

main()
