"""The device that a process trains on, and its place among the processes of torchrun."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import TypeVar

import torch
from torch import Tensor, distributed

from photic.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    rank: int = 0
    processes: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the one process that validates, prints and writes files."""
        return self.rank == 0

    @property
    def has_fast_bfloat16(self) -> bool:
        """Only with instructions for it: emulated bfloat16 is many times slower than float32."""
        if self.device.type == "cuda":
            return torch.cuda.get_device_capability(self.device)[0] >= 8
        capabilities = torch.cpu.get_capabilities()
        return bool(capabilities.get("amx_bf16") or capabilities.get("avx512_bf16"))

    def share(self, batch: Tensor) -> Tensor:
        """This process's part of a batch that every process has drawn alike."""
        return batch.chunk(self.processes)[self.rank]

    def average(self, tensors: Iterable[Tensor]) -> None:
        """Replace each tensor by its mean over the processes, in one exchange."""
        if self.processes == 1:
            return
        tensors = list(tensors)
        joined = torch.cat([tensor.reshape(-1) for tensor in tensors]) / self.processes
        distributed.all_reduce(joined)
        for tensor, mean in zip(tensors, joined.split([t.numel() for t in tensors]), strict=True):
            tensor.copy_(mean.view(tensor.shape))

    def from_leader(self, value: T) -> T:
        """The leader's `value`, so that machines need no shared folder."""
        box = [value]
        if self.processes > 1:
            distributed.broadcast_object_list(box)
        return box[0]


@contextmanager
def claim_hardware(device: str = "cpu") -> Iterator[Hardware]:
    """Check the device and, under torchrun, join the other processes."""
    chosen = _checked_device(device)
    processes = int(os.environ.get("WORLD_SIZE", 1))
    if chosen.type == "cuda":
        torch.cuda.set_device(chosen)
        torch.backends.cudnn.deterministic = True  # so that a resumed run repeats its steps
    if processes == 1:
        yield Hardware(chosen)
        return
    # The optimiser imports this later, and its default arguments would then hold the group. The
    # group's threads would outlive it, and now and then abort the process as it exits.
    import_module("torch.distributed.nn")
    distributed.init_process_group("nccl" if chosen.type == "cuda" else "gloo")
    try:
        yield Hardware(chosen, distributed.get_rank(), processes)
    finally:
        distributed.destroy_process_group()


def _checked_device(name: str) -> torch.device:
    if name == "cpu":
        return torch.device("cpu")
    kind, colon, number = name.partition(":")
    if kind != "cuda" or (colon and not number.isdecimal()):
        raise InputError(f"the device is cpu, cuda or cuda:NUMBER, not {name!r}")
    index = int(number or os.environ.get("LOCAL_RANK", "0"))
    if index >= torch.cuda.device_count():
        raise InputError(
            f"there is no cuda:{index}: PyTorch {torch.__version__} finds "
            f"{torch.cuda.device_count()} CUDA devices here"
        )
    return torch.device("cuda", index)
