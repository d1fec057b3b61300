"""`python -m evalspec`."""

from evalspec.cli.main import main

main()
