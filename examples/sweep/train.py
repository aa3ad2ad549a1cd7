"""Trains a small classifier on made-up images. It knows nothing of cufault."""

import torch  # type: ignore[import-not-found]

CLASSES = 10


def main() -> None:
    # A sweep compares the output of runs, so it must be the same each time.
    torch.manual_seed(0)
    torch.backends.cudnn.deterministic = True

    model = torch.nn.Sequential(
        torch.nn.Conv2d(3, 16, 3),
        torch.nn.ReLU(),
        torch.nn.Flatten(),
        torch.nn.Linear(16 * 30 * 30, CLASSES),
    ).cuda()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
    images = torch.randn(256, 3, 32, 32)
    labels = torch.randint(CLASSES, (256,))
    for step in range(5):
        loss = torch.nn.functional.cross_entropy(model(images.cuda()), labels.cuda())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        print(f"step {step}: loss {loss.item():.4f}")


if __name__ == "__main__":
    main()
