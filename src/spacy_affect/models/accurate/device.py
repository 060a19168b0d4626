"""Selection of the device on which the transformer runs."""

import os
import sys
import warnings

from spacy_affect.errors import InputError, require_extra

with require_extra("accurate"):
    import torch

DEVICE_VARIABLE = "AFFECT_DEVICE"
DEVICES = ("cpu", "cuda", "mps")


def _probe_device(device: str) -> str | None:
    """Return why `device` cannot run a half-precision product, or None if it can.

    PyTorch reports a GPU as available even if its build has no kernels for it.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            matrix = torch.ones((8, 8), dtype=torch.float16, device=device)
            (matrix @ matrix).sum().item()
    except Exception as error:  # The type depends on the backend and the build.
        return str(error).strip().partition("\n")[0][:200] or type(error).__name__
    return None


def select_device() -> str:
    """Return the device that AFFECT_DEVICE names, or else a working GPU, or else "cpu".

    Raises InputError if AFFECT_DEVICE is not in `DEVICES`, or names a device that does not work.
    """
    if requested := os.environ.get(DEVICE_VARIABLE, "").strip().lower():
        if requested not in DEVICES:
            raise InputError(f"{DEVICE_VARIABLE} is {requested!r}; expected cpu, cuda or mps.")
        if requested != "cpu" and (reason := _probe_device(requested)):
            raise InputError(
                f"{DEVICE_VARIABLE} is {requested}, which PyTorch cannot use ({reason}). Set it to "
                "cpu, or install a build of PyTorch for this GPU."
            )
        return requested
    for device, backend in (("cuda", torch.cuda), ("mps", torch.backends.mps)):
        if backend.is_available():
            if (reason := _probe_device(device)) is None:
                return device
            print(
                f"Using the CPU, because PyTorch cannot use the {device} device ({reason}). Set "
                f"{DEVICE_VARIABLE}=cpu to skip this check.",
                file=sys.stderr,
            )
    return "cpu"
