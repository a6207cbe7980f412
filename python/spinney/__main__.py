"""`python -m spinney`."""

from ._drive import main

main()
