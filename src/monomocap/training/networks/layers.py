"""The transformer's parts, shared by the networks that attend."""

import torch
from torch import Tensor, nn

# Large enough to hide a key, yet finite, so that a query with no keys at all gives no NaN.
HIDDEN_LOGIT = -1e4


def key_bias(present: Tensor) -> Tensor:
    """Turn (S, L) flags for the tokens that exist into (S, 1, 1, L) terms for attention logits."""
    return ((~present) * HIDDEN_LOGIT)[:, None, None]


class Attention(nn.Module):
    """Self-attention over (S, L, D) tokens. Queries and keys are normalised, without which logits grow unbounded."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * width)
        self.sharpness = nn.Parameter(torch.ones(heads, 1, 1))
        self.merge = nn.Linear(width, width)

    def forward(self, tokens: Tensor, bias: Tensor | None = None, angles: Tensor | None = None) -> Tensor:
        """`angles` (L, D / heads / 2) turn pairs of channels, which makes logits depend on relative position."""
        query, key, value = self.project(self.norm(tokens)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        query, key = (_prepare(part, angles) for part in (query, key))
        # On sequences this short, plain products train several times faster on a CPU than fused attention does.
        logits = ((query * self.sharpness * query.shape[-1] ** -0.5) @ key.mT).float()
        mixed = (logits if bias is None else logits + bias).softmax(-1) @ value
        return self.merge(mixed.transpose(1, 2).flatten(2))


def _prepare(part: Tensor, angles: Tensor | None) -> Tensor:
    part = part.float()
    part = part * torch.rsqrt(part.square().mean(-1, keepdim=True) + 1e-6)
    if angles is None:
        return part
    first, second = part.chunk(2, -1)
    return torch.cat([first * angles.cos() - second * angles.sin(), first * angles.sin() + second * angles.cos()], -1)


class Block(nn.Module):
    """Attention and then, unless `ratio` is 0, a perceptron, each added to its input."""

    def __init__(self, width: int, heads: int, ratio: int, dropout: float = 0, drop_path: float = 0) -> None:
        super().__init__()
        self.attention = Attention(width, heads)
        self.perceptron = nn.Sequential(nn.LayerNorm(width), perceptron(width, ratio * width, width)) if ratio else None
        self.dropout = nn.Dropout(dropout)
        self.drop_path = nn.Dropout1d(drop_path)

    def forward(self, tokens: Tensor, bias: Tensor | None = None, angles: Tensor | None = None) -> Tensor:
        """Transform (S, L, D) tokens."""
        tokens = tokens + self._thin(self.attention(tokens, bias, angles))
        return tokens if self.perceptron is None else tokens + self._thin(self.perceptron(tokens))

    def _thin(self, change: Tensor) -> Tensor:
        if not self.training or self.dropout.p == self.drop_path.p == 0:
            return change
        return self.drop_path(self.dropout(change).flatten(1)).view_as(change)


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    """Two linear layers with a GELU between them."""
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


def silence(layer: nn.Module) -> None:
    """Make a last layer start at zero, as suits outputs that correct a sensible first guess."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
