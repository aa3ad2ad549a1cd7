"""Many small launches, which is where watching each launch would show."""

# mypy: disable-error-code="import-not-found"

from typing import Any

import pytest
import torch
from torch import nn


@pytest.fixture(scope="module")
def batch() -> Any:
    return torch.randn(16, 64, 128, device="cuda")


def make_model(name: str) -> Any:
    if name == "mlp":
        return nn.Sequential(nn.Linear(128, 512), nn.GELU(), nn.Linear(512, 128)).cuda()
    return nn.TransformerEncoderLayer(128, 4, 512, dropout=0, batch_first=True).cuda()


@pytest.mark.parametrize("optimizer_name", ["SGD", "Adam", "AdamW", "RMSprop"])
@pytest.mark.parametrize("model_name", ["mlp", "transformer"])
def test_the_loss_falls(batch: Any, model_name: str, optimizer_name: str) -> None:
    model = make_model(model_name)
    optimizer = getattr(torch.optim, optimizer_name)(model.parameters(), lr=1e-3)
    losses = []
    for _ in range(100):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(batch), batch.flip(-1))
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("replays", [1, 50])
def test_graph(replays: int) -> None:
    total = torch.zeros(1000, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total += 1
    for _ in range(replays):
        graph.replay()
    assert total.unique().tolist() == [replays]


@pytest.mark.parametrize("count", [2, 8])
def test_streams(batch: Any, count: int) -> None:
    parts = []
    torch.cuda.synchronize()
    for chunk in batch.chunk(count):
        with torch.cuda.stream(torch.cuda.Stream()):
            parts.append(chunk * 2)
    torch.cuda.synchronize()
    assert torch.equal(torch.cat(parts), batch * 2)
