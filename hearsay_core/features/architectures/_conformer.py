"""A conformer's blocks, rearranged to run fast and round well in int8.

Each takes the weights of a block from transformers and gives the same values in float32. They have
no dropout and no mask, so they serve only to be traced. States are (waves, frames, units).
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def rearrange(layer: Any) -> None:
    """Replace the blocks of one conformer layer."""
    layer.self_attn = Attention(layer.self_attn)
    layer.conv_module = Convolution(layer.conv_module)
    for block in (layer.ffn1, layer.ffn2):
        block.output_dense = FrameScaled(block.output_dense.weight, block.output_dense.bias)


class FrameScaled(nn.Module):
    """A linear map that brings each frame to a peak of 1 first, and undoes that afterwards.

    ONNX Runtime rounds a whole input on one scale. After a nonlinearity, a few huge values would
    set that scale, and the small values of every other frame would round to zero.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        self.weight = nn.Parameter(weight)
        self.bias = bias

    def forward(self, states: Tensor) -> Tensor:
        peaks = states.abs().amax(-1, keepdim=True) + 1e-12
        mapped = functional.linear(states / peaks, self.weight) * peaks
        return mapped if self.bias is None else mapped + self.bias


class Convolution(nn.Module):
    """The convolution block, with its pointwise convolutions as matrix products."""

    def __init__(self, stock: Any) -> None:
        super().__init__()
        self.stock = stock
        self.widening = nn.Parameter(stock.pointwise_conv1.weight[..., 0])
        self.depthwise = nn.Parameter(stock.depthwise_conv.weight[:, :, None])
        self.output = FrameScaled(stock.pointwise_conv2.weight[..., 0])
        self.units, _, self.width = stock.depthwise_conv.weight.shape

    def forward(self, states: Tensor, attention_mask: None = None) -> Tensor:
        gated = functional.glu(functional.linear(self.stock.layer_norm(states), self.widening))
        padded = functional.pad(gated, (0, 0, self.width - 1, 0))  # A frame sees only the past.
        # As an image one row high, since ONNX Runtime's fast depthwise kernel is two-dimensional.
        image = padded[:, None].permute(0, 3, 1, 2)
        filtered = functional.conv2d(image, self.depthwise, groups=self.units)
        states = filtered.permute(0, 2, 3, 1).flatten(1, 2)
        return self.output(self.stock.activation(self.stock.depthwise_layer_norm(states)))


class Attention(nn.Module):
    """Self-attention that multiplies a query with each distance's key once, not once a frame."""

    def __init__(self, stock: Any) -> None:
        super().__init__()
        self.stock = stock
        distance_keys = stock.distance_embedding.weight
        self.by_distance = nn.Linear(stock.head_size, len(distance_keys), bias=False)
        self.by_distance.weight = distance_keys

    def forward(self, hidden_states: Tensor, **_: Any) -> tuple[Tensor, None]:
        stock = self.stock
        waves, frames = hidden_states.shape[:2]
        queries, keys, values = (
            linear(hidden_states).view(waves, frames, stock.num_heads, -1).transpose(1, 2)
            for linear in (stock.linear_q, stock.linear_k, stock.linear_v)
        )
        queries = queries * stock.head_size**-0.5
        back, ahead = stock.left_max_position_embeddings, stock.right_max_position_embeddings
        places = torch.arange(frames)
        distances = (places[None] - places[:, None]).clamp(-back, ahead) + back
        bias = self.by_distance(queries).gather(3, distances.expand(waves, stock.num_heads, -1, -1))
        weights = (queries @ keys.transpose(2, 3) + bias).softmax(-1)
        return stock.linear_out((weights @ values).transpose(1, 2).flatten(2)), None
