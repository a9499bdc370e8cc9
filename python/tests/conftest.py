import pytest
from support import KERNELS, LIBRARIES, Library

import inbounds as ib


@pytest.fixture(params=LIBRARIES)
def xp(request):
    library = Library(request.param)
    yield library
    library.check_alive()


@pytest.fixture(scope="session")
def kernels():
    return ib.load(KERNELS)
