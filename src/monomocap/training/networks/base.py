"""What the training loop and the ONNX export ask of a network."""

from typing import ClassVar

from torch import Tensor, nn

Tensors = dict[str, Tensor]


class Network(nn.Module):
    """A lifter. Its normalisation is part of it, so training and the exported file share one implementation."""

    needs_every_joint: ClassVar[bool] = False
    """Whether missing input joints are interpolated before the network sees them."""

    input_joints: tuple[str, ...]
    output_joints: tuple[str, ...]
    window: int
    """The most frames that it takes at once."""

    def forward(self, rays: Tensor, times: Tensor, focal: Tensor) -> Tensors:
        """Lift (B, N, T, input joints, 3) rays, given (B, T) seconds and (B,) focal lengths, as `Scenes` has them.

        The result has at least `points`: (B, N, T, output joints, 3) metres in the camera's axes.
        """
        raise NotImplementedError

    def losses(self, batch: Tensors) -> Tensors:
        """Return weighted terms to be summed, given the arrays of `Scenes` reduced to this network's joints."""
        raise NotImplementedError
