"""Mistakes that PyTorch programs make, and seldom show: mistakes.py NAME [fixed].

Nothing here sleeps or warms up to provoke them."""

import sys
from typing import Any

import torch

# mypy: disable-error-code="import-not-found"
# ruff: noqa: PLC0415


def double_with_triton(values: Any, output: Any, blocks: int) -> None:
    from triton_double import double

    double[(blocks,)](values, output, len(values), block=1024)


def wait_stream(*, fixed: bool) -> None:
    side = torch.cuda.Stream()
    values = torch.ones(4096, device="cuda")
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        doubled = values * 2  # wait_stream: earlier
    if fixed:
        torch.cuda.current_stream().wait_stream(side)
    print(doubled.sum().item())  # wait_stream: later


def wait_stream_triton(*, fixed: bool) -> None:
    side = torch.cuda.Stream()
    output = torch.empty(4096, device="cuda")
    values = torch.arange(4096.0, device="cuda")  # wait_stream_triton: earlier
    if fixed:
        side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        double_with_triton(values, output, 4)  # wait_stream_triton: later
    torch.cuda.synchronize()
    print(output.sum().item())


def record_stream(*, fixed: bool) -> None:
    side = torch.cuda.Stream()
    values = torch.ones(4096, device="cuda")
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        total = values.sum()  # record_stream: earlier
    if fixed:
        values.record_stream(side)
    del values  # record_stream: later
    others = torch.zeros(4096, device="cuda")
    torch.cuda.synchronize()
    print(total.item(), others.sum().item())


def non_blocking(*, fixed: bool) -> None:
    values = torch.arange(4096.0, device="cuda")
    on_host = values.to("cpu", non_blocking=True)  # non_blocking: earlier
    if fixed:
        torch.cuda.synchronize()
    print(on_host.sum().item())  # non_blocking: later


def empty_tail(*, fixed: bool) -> None:
    values = torch.ones(5000, device="cuda")
    output = torch.empty_like(values)  # empty_tail: earlier
    double_with_triton(values, output, 5 if fixed else 5000 // 1024)  # empty_tail: later
    print(output.sum().item())


if __name__ == "__main__":
    globals()[sys.argv[1]](fixed=sys.argv[2:] == ["fixed"])
