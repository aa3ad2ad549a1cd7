"""200 tests of PyTorch and Triton. With SUITE_FAULTY=1, the three named test_faulty_* fault."""

# mypy: disable-error-code="import-not-found"

import os

import pytest
import torch

# As many suites do. It starts the driver during collection.
if not torch.cuda.is_available():
    pytest.exit("these tests need a GPU")
# A container may show many more cores than it may use.
torch.set_num_threads(min(torch.get_num_threads(), 8))


@pytest.fixture(autouse=True)
def _same_numbers() -> None:
    torch.manual_seed(0)
    torch.backends.cudnn.allow_tf32 = False


@pytest.fixture
def faulty() -> bool:
    return os.environ.get("SUITE_FAULTY") == "1"
