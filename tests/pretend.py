"""A pretended GPU, which computes on the CPU and refuses what a real one would.

The `meta` device holds no values, so no code that reads one can run there. Here a tensor is real,
and its storage carries a mark that says where it is supposed to be.
"""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

GPU, CPU = torch.device("mps"), torch.device("cpu")
UNSUPPORTED = {torch.bfloat16, torch.float64}  # by MPS under macOS 13
MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type"}
INDEXING = {"__getitem__", "__setitem__", "index_put", "index_put_"}


class PretendGpu(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), func.__name__
        if func == Tensor.device.__get__ and place(args[0]) == GPU:
            return GPU
        if name == "_parse_to":
            return func(*args, **kwargs)
        if name in ("to", "cpu"):
            return _moved(func, args, kwargs)
        if name in ("numpy", "__array__") and place(args[0]) == GPU:
            raise TypeError("a tensor on the GPU cannot become an array")
        if kwargs.get("device") is not None:
            target = torch.device(kwargs["device"])
            kwargs["device"] = CPU if target == GPU else target
        else:
            target = _agreed(name, args, kwargs)
        return _marked(func(*args, **kwargs), target)


def place(tensor):
    return getattr(tensor.untyped_storage(), "place", CPU)


def _agreed(name, args, kwargs):
    """Where a result belongs. Single numbers and indices may come from the CPU."""
    if name in MAY_MIX:
        return CPU
    if name.startswith("new_"):
        return place(args[0])
    leaves = tree_leaves([args, kwargs])
    if name in INDEXING and place(args[0]) == GPU:
        leaves = [args[0], *args[2:]]
    tensors = [leaf for leaf in leaves if isinstance(leaf, Tensor)]
    if all(place(tensor) == CPU for tensor in tensors):
        return CPU
    if kwargs.get("generator") or any(place(tensor) == CPU and tensor.ndim for tensor in tensors):
        raise RuntimeError(f"{name} was given tensors on two devices")
    return GPU


def _moved(func, args, kwargs):
    tensor, *rest = args
    named = [x for x in [*rest, *kwargs.values()] if isinstance(x, Tensor | str | torch.device)]
    targets = [place(x) if isinstance(x, Tensor) else torch.device(x) for x in named]
    target = CPU if func.__name__ == "cpu" else next(iter(targets), place(tensor))
    if GPU not in (target, place(tensor)):
        return func(*args, **kwargs)
    rest, kwargs = tree_map(
        lambda x: CPU if isinstance(x, str | torch.device) else x, (rest, kwargs)
    )
    result = func(tensor, *rest, **kwargs)
    return _marked(result if target == place(tensor) else result.clone(), target)


def _marked(result, target):
    for leaf in tree_leaves(result):
        if isinstance(leaf, Tensor) and target == GPU:
            if leaf.dtype in UNSUPPORTED:
                raise TypeError(f"there is no {leaf.dtype} on the GPU")
            leaf.untyped_storage().place = GPU
    return result
