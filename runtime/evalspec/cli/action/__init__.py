"""The steps of the GitHub Action that need more than a shell. They are no commands of `evalspec`."""
