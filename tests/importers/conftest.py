import pytest


@pytest.fixture
def imported(project):
    """Writes a config, as text or as data, and imports it into `evals`."""

    def run(config):
        project.write("promptfooconfig.yaml", config)
        return project.evalspec("import", "promptfoo", "promptfooconfig.yaml", "--output", "evals")

    return run


@pytest.fixture
def verdicts(project, imported):
    """Imports a config and runs the suite. Gives whether each row passed, by its id."""

    def run(config, env=None):
        result = imported(config)
        assert result.code == 0, result.text
        result = project.run(suite="evals/suite.yaml", env=env)
        assert result.code in (0, 1), result.text
        passed = {
            row["id"]: all(score["status"] != "failed" for score in row["scores"].values())
            for row in result.report["rows"]
        }
        assert result.code == (0 if all(passed.values()) else 1)
        return passed

    return run
