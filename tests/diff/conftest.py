import pytest

from support.gated_repository import FILES
from support.git import commit


@pytest.fixture
def repository(project):
    for name, text in FILES.items():
        project.write(name, text)
    commit(project.folder)
    return project
