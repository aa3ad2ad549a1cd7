"""A worker of cost.py. For each line of its input, it times a training step of ResNet-18."""

import sys
import time

import torch  # type: ignore[import-not-found]
import torchvision  # type: ignore[import-not-found]

BATCH = 64


def main() -> None:
    model = torchvision.models.resnet18().cuda()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    images = torch.randn(BATCH, 3, 224, 224, device="cuda")
    labels = torch.randint(1000, (BATCH,), device="cuda")
    for _ in sys.stdin:
        torch.cuda.synchronize()
        start = time.perf_counter()
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(images), labels).backward()
        optimiser.step()
        torch.cuda.synchronize()
        print("seconds", time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
