import pytest

from support.counting import Counting


@pytest.fixture
def counting(project):
    return Counting(project)
