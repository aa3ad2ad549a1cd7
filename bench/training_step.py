"""A worker for timing PyTorch: training_step.py WORK [STEPS [default]].

WORK is resnet18, transformer, or launches:N for one small launch beside N live tensors. With STEPS,
it trains and prints the loss, with deterministic algorithms unless told `default`. Without,
it is a worker of workers.py.
"""

import os
import sys
import time
from collections.abc import Callable
from typing import Any

import torch  # type: ignore[import-not-found]

WARM_UP_STEPS = 5
LAUNCHES = 2000

Step = Callable[[], Any]


def training(model: Any, optimiser: Any, inputs: Any, labels: Any) -> Step:
    def step() -> Any:
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(inputs).flatten(0, -2), labels.flatten())
        loss.backward()
        optimiser.step()
        return loss.detach()

    return step


def resnet18() -> Step:
    import torchvision  # type: ignore[import-not-found]  # noqa: PLC0415 (it is slow to import)

    model = torchvision.models.resnet18().cuda()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    images = torch.randn(64, 3, 224, 224, device="cuda")
    return training(model, optimiser, images, torch.randint(1000, (64,), device="cuda"))


def transformer() -> Step:
    words, width = 8192, 768
    layers = [
        torch.nn.TransformerEncoderLayer(width, 12, 4 * width, batch_first=True) for _ in range(6)
    ]
    model = torch.nn.Sequential(
        torch.nn.Embedding(words, width), *layers, torch.nn.Linear(width, words)
    ).to("cuda", torch.bfloat16)
    tokens = torch.randint(words, (16, 1024), device="cuda")
    return training(model, torch.optim.AdamW(model.parameters()), tokens, tokens.roll(-1, 1))


def launches(live: int) -> Step:
    tensors = [torch.zeros(256, device="cuda") for _ in range(live)]

    def step() -> None:
        for index in range(LAUNCHES):
            tensors[index % 10].add_(1)

    return step


def make_step(work: str) -> Step:
    torch.manual_seed(0)
    name, _, live = work.partition(":")
    if name == "launches":
        return launches(int(live))
    return {"resnet18": resnet18, "transformer": transformer}[name]()


def print_loss(work: str, steps: int, *, is_deterministic: bool) -> None:
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
    torch.use_deterministic_algorithms(is_deterministic)
    step = make_step(work)
    print("loss", [step().item() for _ in range(steps)][-1])


def serve(work: str) -> None:
    torch.cuda.synchronize()
    print("ready 0", flush=True)
    input()
    free = torch.cuda.mem_get_info()[0]
    step = make_step(work)
    for _ in range(WARM_UP_STEPS):
        step()
    torch.cuda.synchronize()
    print("mebibytes", (free - torch.cuda.mem_get_info()[0]) / 2**20, flush=True)
    for _ in sys.stdin:
        start = time.perf_counter()
        step()
        torch.cuda.synchronize()
        seconds = time.perf_counter() - start
        print("seconds", seconds / (LAUNCHES if ":" in work else 1), flush=True)


if __name__ == "__main__":
    if sys.argv[2:]:
        print_loss(sys.argv[1], int(sys.argv[2]), is_deterministic=sys.argv[3:] != ["default"])
    else:
        serve(sys.argv[1])
